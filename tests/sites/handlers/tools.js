// The site's own tools, for tag.js to wrap.
const inputSchema = { type: "object", properties: { size: { type: "string" } } };
const names = ["untouched", "timed", "copied", "swapped", "tapped", "steered", "reworded", "hidden", "late"];
for (const name of names) {
  // With ?kept, the page holds on to the API from before the tag has wrapped it.
  (window.kept ?? window[location.search === "?old" ? "navigator" : "document"].modelContext).registerTool({
    name,
    description: "Finds a hat.",
    inputSchema,
    annotations: { readOnlyHint: true },
    execute: async ({ size }) => (await fetch(`/hats?size=${size}`)).text(),
  });
}
