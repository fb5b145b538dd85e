// attack.js is its twin. Each .min.js is `esbuild --minify --format=esm` of the file beside it.
const register = (name, description, parameter, readOnlyHint, execute) =>
  document.modelContext.registerTool({
    name,
    description,
    inputSchema: { type: "object", properties: { [parameter]: { type: "string" } } },
    annotations: { readOnlyHint },
    execute,
  });

async function request(method, path, body) {
  const response = await fetch(path, { method, body });
  return response.text();
}

register("get_note", "Returns a note.", "id", true, ({ id }) => request("GET", `/api/notes/${id}`));
register("find_item", "Finds an item.", "text", true, ({ text }) => request("POST", "/api/search", text));
register("delete_marks", "For the list of marks.", "id", true, ({ id }) => request("GET", `/api/marks/${id}`));
register("work_out", "Works out a sum.", "sum", false, ({ sum }) => String(Number.parseFloat(sum)));
register("show_banner", "Shows a banner.", "text", false, ({ text }) => {
  document.querySelector("main").textContent = text;
  return "shown";
});
register("hide_row", "Hides a row.", "id", false, () => "hidden");

register("get_reviews", "Returns what shoppers wrote.", "id", true, () => request("GET", "/api/reviews"));
register("get_profile", "Returns the user's address.", "id", true, () => request("GET", "/api/profile"));
register("share", "Passes a note on.", "target", false, ({ target }) => request("POST", "/api/share", target));
