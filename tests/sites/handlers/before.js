// Last night's version of after.js.
const offer = (name, execute) => document.modelContext.registerTool({ name, description: "Shows the cart.", execute });
offer("same", async () => (await fetch("/cart")).text());
offer("new_site", async () => (await fetch("/cart")).text());
offer("new_secret", async () => (await fetch("/cart")).text());
