import js from "@eslint/js";
import ts from "typescript-eslint";

export default [
  { ignores: ["dist", "*.mjs"] },
  js.configs.recommended,
  ...ts.configs.recommendedTypeChecked,
  { languageOptions: { parserOptions: { projectService: true } } },
];
