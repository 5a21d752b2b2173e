// Undamaged programs, one of each form that the mending has to find the start and the end of.
import { textFixture } from "./text.mjs";

const bindings = `%0 = nn.dense(%x, %dense_1_weight, units=8, out_dtype="float32") /* ty=Tensor[(3, 8), float32] */;
%1 = nn.bias_add(%0, %dense_1_bias, axis=-1) /* ty=Tensor[(3, 8), float32] */;
%2 = tanh(%1) /* ty=Tensor[(3, 8), float32] */;
nn.log_softmax(%2) /* ty=Tensor[(3, 8), float32] */
`;

const oldFunction = `v0.0.4
fn (%data: Tensor[(1, 2, 4, 3), float32], %größe: Tensor[(3, 2, 2, 2), float32]) -> (Tensor[(1, 3, 4, 4), float32],) {
  %0 = nn.pad(%data, pad_width=[[0, 0], [0, 0], [0, 1], [2, 0]], pad_mode="edge") /* ty=Tensor[(1, 2, 5, 5), float32] */;
  %1 = nn.conv2d(%0, %größe, padding=[0, 0], channels=3, kernel_size=[2, 2]) /* ty=Tensor[(1, 3, 4, 4), float32] */;
  %2 = multiply(%1, 1e-05f /* ty=float32 */) /* ty=Tensor[(1, 3, 4, 4), float32] */;
  (%2,)
}
`;

export const cleanPrograms = {
  network: textFixture("network"),
  control: textFixture("control"),
  metadata: textFixture("metadata"),
  bindings,
  oldFunction,
};
