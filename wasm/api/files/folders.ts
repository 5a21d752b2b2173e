// What to say of a folder that is given in place of a file. It needs no runtime.

export const isCoreMlFolder = (path: string | URL): boolean => /\.(mlpackage|mlmodelc)[/\\]*$/i.test(String(path));

export const describeFolder = (path: string | URL): string =>
  isCoreMlFolder(path)
    ? "it is a Core ML model; export the model that it was converted from to ONNX"
    : "it is a folder";
