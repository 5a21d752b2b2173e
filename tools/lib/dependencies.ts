// The C and C++ libraries that the build fetches, each pinned by commit or by hash. NOTICE has their licences.

export interface Archive {
  sha256: string;
  /** The folder inside the archive that holds the library. */
  root: string;
}

export interface Dependency {
  version: string;
  /** The makers' own address. */
  upstream: { repository: string; commit: string } | ({ url: string } & Archive);
  /** The same release in Debian's archive, as a path below a mirror. */
  debian: { path: string } & Archive;
}

/** A release whose archive Debian carries unchanged. */
function release(version: string, url: string, path: string, archive: Archive): Dependency {
  return { version, upstream: { url, ...archive }, debian: { path, ...archive } };
}

export const dependencies = {
  xnnpack: {
    version: "4ea82e5",
    upstream: { repository: "https://github.com/google/XNNPACK", commit: "4ea82e595b36106653175dcb04b2aa532660d0d8" },
    debian: {
      path: "pool/main/x/xnnpack/xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz",
      sha256: "90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99",
      root: ".",
    },
  },
  pthreadpool: {
    version: "560c60d",
    upstream: {
      repository: "https://github.com/Maratyszcza/pthreadpool",
      commit: "560c60d342a76076f0557a3946924c6478470044",
    },
    debian: {
      path: "pool/main/p/pthreadpool/pthreadpool_0.0~git20240616.560c60d.orig.tar.xz",
      sha256: "4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708",
      root: "pthreadpool-0.0~git20240616.560c60d",
    },
  },
  fxdiv: {
    version: "b408327",
    upstream: {
      repository: "https://github.com/Maratyszcza/FXdiv",
      commit: "b408327ac2a15ec3e43352421954f5b1967701d1",
    },
    debian: {
      path: "pool/main/f/fxdiv/fxdiv_0.0~git20200417.b408327.orig.tar.xz",
      sha256: "7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b",
      root: "fxdiv-0.0~git20200417.b408327",
    },
  },
  protozero: {
    version: "1.7.1",
    upstream: {
      url: "https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz",
      sha256: "27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99",
      root: "protozero-1.7.1",
    },
    // Only headers, so this package serves on any architecture.
    debian: {
      path: "pool/main/p/protozero/libprotozero-dev_1.7.1-1_amd64.deb",
      sha256: "a7091f91d6c35608ee3ce6b36f4656cd7d1266539cf02c253927bd1a978647ac",
      root: "usr",
    },
  },
  json: release(
    "3.11.3",
    "https://github.com/nlohmann/json/archive/refs/tags/v3.11.3.tar.gz",
    "pool/main/n/nlohmann-json3/nlohmann-json3_3.11.3.orig.tar.gz",
    { sha256: "0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406", root: "json-3.11.3" },
  ),
  libdeflate: release(
    "1.23",
    "https://github.com/ebiggers/libdeflate/archive/refs/tags/v1.23.tar.gz",
    "pool/main/libd/libdeflate/libdeflate_1.23.orig.tar.gz",
    { sha256: "1ab18349b9fb0ce8a0ca4116bded725be7dcbfa709e19f6f983d99df1fb8b25f", root: "libdeflate-1.23" },
  ),
  googletest: release(
    "1.12.1",
    "https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz",
    "pool/main/g/googletest/googletest_1.12.1.orig.tar.gz",
    { sha256: "81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2", root: "googletest-release-1.12.1" },
  ),
} satisfies Record<string, Dependency>;

export type DependencyName = keyof typeof dependencies;
