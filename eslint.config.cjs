// The scripts of the page that --explore writes share one scope. Each says in comments what it takes and what it gives.
const { configs } = require("@eslint/js");
const globals = require("globals");

module.exports = [
  configs.recommended,
  { languageOptions: { sourceType: "script", ecmaVersion: 2022, globals: globals.browser } },
];
