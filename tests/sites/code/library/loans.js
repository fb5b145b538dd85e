import { PAY } from "./texts.js";

export const listLoans = {
  name: "list_loans",
  description: "Lists the books that are on loan.",
  annotations: { readOnlyHint: true },
  execute: () => "[]",
};

export const payFine = { name: "pay_fine", description: PAY, execute: () => "paid" };
