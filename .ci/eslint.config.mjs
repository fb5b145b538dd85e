const errors = (names) => Object.fromEntries(names.map((name) => [name, "error"]));
const readonly = (names) => Object.fromEntries(names.split(" ").map((name) => [name, "readonly"]));

export default [
  {
    files: ["**/*.js"],
    linterOptions: { reportUnusedDisableDirectives: "off" },
    rules: errors([
      "no-const-assign",
      "no-dupe-else-if",
      "no-dupe-keys",
      "no-duplicate-case",
      "no-eval",
      "no-implied-eval",
      "no-invalid-regexp",
      "no-self-assign",
      "no-unreachable",
      "no-unsafe-finally",
      "no-unsafe-negation",
      "no-unsafe-optional-chaining",
      "no-var",
      "use-isnan",
      "valid-typeof",
    ]),
  },
  {
    // The in-page collector's files share one scope, so only the report's can be checked name by name.
    files: ["webmcp_crawl/reports/**/*.js"],
    languageOptions: { globals: readonly("document Node URLSearchParams addEventListener history location scrollTo scrollY") },
    rules: errors(["eqeqeq", "no-undef", "no-unused-vars", "prefer-const"]),
  },
];
