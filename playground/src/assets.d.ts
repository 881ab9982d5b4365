// The bundler gives a shader as its text, and WebAssembly as its URL.
declare module "*.vert" {
  const text: string;
  export default text;
}
declare module "*.frag" {
  const text: string;
  export default text;
}
declare module "*.comp" {
  const text: string;
  export default text;
}
declare module "*.wasm" {
  const url: string;
  export default url;
}
