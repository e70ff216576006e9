// The packages are where scripts/lint installs them.
import js from "./build-node/node_modules/@eslint/js/src/index.js";
import globals from "./build-node/node_modules/globals/index.js";

export default [
    js.configs.recommended,
    { ignores: ["tests/**"], languageOptions: { globals: globals.browser } },
    { files: ["tests/**/*.js"], languageOptions: { globals: globals.node } },
];
