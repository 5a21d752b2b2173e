// The bundler turns a Relay file into its text.
declare module "*.relay" {
  const text: string;
  export default text;
}
