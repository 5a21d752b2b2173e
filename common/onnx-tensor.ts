// Tells ONNX's tensors from models, which share the ending .pb, where the runtime is not at hand.

/** A tensor's extents are followed by its element type. A model has a string in that place. */
export const beginsAsOnnxTensor = (bytes: Uint8Array): boolean =>
  /^((\cH[\x80-\xff]*[^\x80-\xff])*|\n[\cA-\cH][\s\S]{1,8})\cP/.test(String.fromCharCode(...bytes.subarray(0, 32)));
