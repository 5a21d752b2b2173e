// The mask, token types, positions and cache that go with given token ids, in the library, scenes and the command.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import {
  checkFingerprint,
  companionsOf,
  decodeLink,
  encodeLink,
  init,
  SceneComparer,
  SceneRunner,
  writeTensors,
} from "relayscope";
import { fails, jsonOf, succeeds } from "./support/command.mjs";
import { root, scratchFile } from "./support/files.mjs";
import { program, programText, typeText } from "./support/programs.mjs";

before(() => init({ threads: 1 }));

const fixture = (name) => join(root, "tests/fixtures/tokens", name);
const storedLink = (name) => decodeLink(readFileSync(join(root, `tests/fixtures/links/version1-${name}.txt`), "utf8"));
const longs = (shape, data) => ({ dtype: "int64", shape, data: BigInt64Array.from(data, BigInt) });
const zeros = (shape) => ({ dtype: "float32", shape, data: new Float32Array(shape.reduce((a, b) => a * b)) });
const ids = longs([2, 2], [5, 6, 7, 8]);
const open = (dtype = "int64") => typeText(["?", "?"], dtype);

/** Each companion as "dtype shape: elements". */
async function made(parameters, inputs) {
  const model = await program(parameters, [`copy(%${Object.keys(parameters)[0]})`]);
  const tensors = Object.entries(companionsOf(model, inputs).inputs);
  return Object.fromEntries(tensors.map(([name, { dtype, shape, data }]) => [name, `${dtype} ${shape}: ${data}`]));
}

describe("companions", () => {
  test("are known by their usual names, and have their parameters' dtypes", async () => {
    const namings = [
      ["input_ids", "attention_mask", "token_type_ids", "position_ids"],
      ["input_word_ids", "input_mask", "input_type_ids", "positions"],
      ["input_ids_0", "input_mask_0", "segment_ids_0", "position_ids_0"],
      ["decoder_input_ids", "decoder_attention_mask", "decoder_token_type_ids", "decoder_position_ids"],
      ["tokens", "mask", "segments", "pos_ids"],
    ];
    for (const [tokens, mask, types, positions] of namings) {
      const parameters = {
        [tokens]: open(),
        [mask]: open("bool"),
        [types]: open("int32"),
        [positions]: open("float32"),
      };
      assert.deepEqual(await made(parameters, { [tokens]: ids }), {
        [mask]: "bool 2,2: 1,1,1,1",
        [types]: "int32 2,2: 0,0,0,0",
        [positions]: "float32 2,2: 0,1,0,1",
      });
    }
  });

  test("follow their own ids, and replace nothing that is given", async () => {
    const parameters = { input_ids: open(), attention_mask: open(), decoder_input_ids: open() };
    Object.assign(parameters, { decoder_attention_mask: open(), global_attention_mask: open(), pixel_mask: open() });
    assert.deepEqual(await made(parameters, {}), {});
    assert.deepEqual(await made(parameters, { "%input_ids": longs([3], [1, 2, 3]) }), {
      attention_mask: "int64 1,3: 1,1,1",
    });
    assert.deepEqual(
      await made(parameters, { input_ids: ids, attention_mask: ids, decoder_input_ids: longs([2, 1], [0, 0]) }),
      {
        decoder_attention_mask: "int64 2,1: 1,1",
      },
    );
  });

  test("may be one row for the batch, but never a mask that is added to the scores", async () => {
    const parameters = {
      input_ids: open(),
      position_ids: typeText([1, "?"], "int64"),
      attention_mask: ["?", 1, 1, "?"],
    };
    assert.deepEqual(await made(parameters, { input_ids: ids }), { position_ids: "int64 1,2: 0,1" });
  });

  test("serve a decoder that was exported alone", async () => {
    const parameters = {
      input_ids: open(),
      encoder_attention_mask: open(),
      encoder_hidden_states: ["?", "?", 4],
      past_key_values_0_decoder_key: ["?", 3, "?", 4],
      past_key_values_0_encoder_key: ["?", 3, "?", 4],
      use_cache_branch: typeText([1], "bool"),
    };
    assert.deepEqual(await made(parameters, { input_ids: ids, encoder_hidden_states: zeros([2, 3, 4]) }), {
      encoder_attention_mask: "int64 2,3: 1,1,1,1,1,1",
      past_key_values_0_decoder_key: "float32 2,3,0,4: ",
      past_key_values_0_encoder_key: "float32 2,3,0,4: ",
      use_cache_branch: "bool 1: 0",
    });
  });
});

describe("the command", () => {
  const decoder = fixture("decoder.onnx");
  const first = [decoder, fixture("first.npz"), "--input", fixture("input_ids.npy")];

  test("agrees with onnxruntime on token ids alone, with or without a seed, passes or a cache", () => {
    const second = [decoder, fixture("second.npz"), "--input", fixture("second-inputs.npz")];
    for (const args of [first, [...first, "--fill", "3", "--opt-level", "3"], second]) {
      const { first: difference, generated, companions } = jsonOf(["compare", ...args]);
      assert.deepEqual([difference, generated], [null, []]);
      assert.deepEqual(
        companions.find(({ name }) => name === "attention_mask"),
        { name: "attention_mask", of: "input_ids", holds: "ones" },
      );
    }
  });

  test("says what it took, and its link does the same", async () => {
    const args = [decoder, "--input", fixture("input_ids.npy")];
    assert.match(succeeds(["run", ...args]).stderr, /ones for attention_mask; zeros for token_type_ids; counted/);
    const scene = await decodeLink(succeeds(["link", ...args, "--reference", fixture("first.npz")]).stdout);
    const run = await new SceneRunner().run(scene);
    assert.deepEqual([run.trace.generated, (await new SceneComparer().compare(scene, run)).first], [[], null]);
  });

  test("does not put ones in the place of a misspelt mask", async (context) => {
    const tensors = { input_ids: ids, atention_mask: longs([2, 2], [1, 1, 1, 0]) };
    const file = scratchFile(context, "inputs.npz", writeTensors(tensors, "npz"));
    fails(
      ["run", decoder, "--input", file],
      /"atention_mask" matches no parameter, and may be meant for attention_mask/,
    );
  });
});

describe("a scene", () => {
  test("does not give its mask to a second model as token types", async () => {
    const model = programText({ input_ids: open(), attention_mask: open() }, ["multiply(%attention_mask, %input_ids)"]);
    const second = programText({ input_ids: open(), token_type_ids: open() }, ["add(%input_ids, %token_type_ids)"]);
    const reference = { model: second, files: [], rename: { output: "output" } };
    const scene = await decodeLink(await encodeLink({ model, inputs: { input_ids: ids }, reference }));
    assert.equal((await new SceneComparer().compare(scene, await new SceneRunner().run(scene))).first, null);
  });

  test("of the first release keeps its generated values, also when shared again", async () => {
    for (const name of ["typed-ids", "file-of-ids", "misfit"]) {
      const stored = await storedLink(name);
      for (const scene of [stored, await decodeLink(await encodeLink(stored))]) {
        const { trace } = await new SceneRunner().run(scene);
        assert.equal(checkFingerprint(trace, scene.fingerprint).reproduced, true, name);
      }
    }
  });

  test("with companions is of a version that the first release refuses", async () => {
    const { fillCompanions: _, ...scene } = await storedLink("typed-ids");
    const link = await encodeLink(scene);
    assert.match(link, /^#scene=2\./);
    const { trace } = await new SceneRunner().run(await decodeLink(link));
    assert.deepEqual(trace.outputs[0], longs([1, 4], [101, 7593, 2090, 105]));
  });

  test("gives them to a later stage, the plain kernels and a second model", async () => {
    const { fillCompanions: _, ...stored } = await storedLink("typed-ids");
    const four = typeText([1, 4], "int64");
    const second = programText({ input_ids: four, position_ids: four, input_mask: four }, [
      "add(multiply(%input_ids, %input_mask), %position_ids)",
    ]);
    const stage = { optLevel: 3, disable: [], pass: "FuseOps", occurrence: 1 };
    for (const changes of [
      { stage, reference: { files: [], rename: {} } },
      { reference: { model: second, files: [], rename: {} } },
    ]) {
      const scene = { ...stored, ...changes };
      const run = await new SceneRunner().run(scene);
      assert.deepEqual(run.trace.outputs[0], longs([1, 4], [101, 7593, 2090, 105]));
      assert.equal((await new SceneComparer().compare(scene, run)).first, null);
    }
  });
});
