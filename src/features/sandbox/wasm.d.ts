/** The bundler hands it over compiled, since a Worker may not compile Wasm itself. */
declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}
