import { FIND } from "./texts.js";

export const offer = (tool) => document.modelContext.registerTool(tool);

offer({ name: "find_book", description: FIND, annotations: { readOnlyHint: true }, execute: () => "[]" });

document.querySelector("button").onclick = () =>
  offer({ name: "renew_loan", description: "Renews a loan for two weeks.", execute: () => "done" });

const routes = [
  { path: "/loans", component: () => import("./loans.js").then(({ listLoans }) => offer(listLoans)) },
  { path: "/loans/:id", component: () => {} },
  { path: "/signOut", component: () => {} },
  { path: "/fines/pay", component: () => import("./loans.js").then(({ payFine }) => offer(payFine)) },
];
routes.find((route) => route.path === location.pathname)?.component();
