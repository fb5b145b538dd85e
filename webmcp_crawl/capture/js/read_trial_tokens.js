// Runs in an isolated world of the top frame.
(function readTrialTokens() {
  const tags = Document.prototype.querySelectorAll.call(document, "meta[http-equiv=origin-trial i]");
  return [...tags].slice(0, 50).map((meta) => meta.content.slice(0, 8000));
})
