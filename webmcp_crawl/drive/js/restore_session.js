// Gives a new tab the sessionStorage that a journey ended with. A page that has changed it since keeps its own.
(saved) => {
  try {
    if (sessionStorage.length) return;
    for (const [key, value] of Object.entries(saved[origin] ?? {})) sessionStorage.setItem(key, value);
  } catch {
    // A sandboxed frame has no storage.
  }
}
