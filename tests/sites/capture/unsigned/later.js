document.modelContext.registerTool({ name: "late", description: "Shows a thing.", execute() {} });
