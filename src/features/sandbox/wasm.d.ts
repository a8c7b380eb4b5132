/** The bundler imports it precompiled, since a Worker may not compile Wasm itself. */
declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}
