// No page names this file.
document.modelContext.registerTool({ name: "forgotten", description: "Shows the opening hours.", execute() {} });
