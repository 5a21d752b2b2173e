// The module that tools/lib/element.ts supplies.

declare module "embedded:styles" {
  const css: string;
  export default css;
}
