package main

// LogDx has the logs of failed builds, with labels that a model drafted and their author checked. CC BY 4.0. These are
// those of 20 kB to 3 MB.

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// logSet is logs that get one mean.
type logSet struct {
	Name    string
	Folders []source
}

var tunedLogs = []source{
	logDx("dev/mypy-pandas-001",
		"9ed9b74a56da824b3af8ff3af1994cc769455354ae38a8da75b0e6c87a7aa7e4"),
	logDx("dev/pytest-pandas-001",
		"21c1f7ea2bad918efd9f4f366e0058ccbc96c452de9dd2be93fd10dd74440ef5"),
	logDx("holdout/dependabot-cargo-001",
		"678d0ec695166252cc4ec1058e6efbcf85a5e1ae48b341d15a7d79da5d879fd5"),
	logDx("holdout/docs-transformers-001",
		"16c98304e4d5b72d7c7b0893a3449bad0bc16d26abbb4575f95812d64a9e00fb"),
	logDx("holdout/pushpr-nextjs-001",
		"20a806511c5e132cf44e4e23438806c16f93aef2548bd48010c55cc12e32db24"),
	logDx("stress/pytest-sklearn-stress-001",
		"f3778f1096656323734b73cabfe1989d9ac254c8ae642ba4271cb20c92bbc1e8"),
	logDx("stress/pytest-sklearn-stress-002",
		"0fdc5f61765bf00c179a182048296e0e7756eea265482b92276321d9ee524721"),
	logDx("v2/dev/moby-buildx-bake-v2-001",
		"b964ac42c95795edd40355c27abf20b5b8204f0c11d13e8a622d0b643d3d3be5"),
	logDx("v2/dev/pip-pytest-network-github-v2-001",
		"920b1dece37645ac4cd8b86f8c6dcbe644017eccf599116f0855155e609f2118"),
	logDx("v2/dev/pnpm-jest-config-v2-001",
		"1d5c6662078a4207027d5bb52a2ecdb6e93f16cb8119824fe71ed164618ad4ed"),
	logDx("v2/holdout/biome-pnpm-not-found-v2-001",
		"cf9203a55af3e34162b3f6a36054c1ceacd586dbcb8422ade4f27f0270f54635"),
	logDx("v2/holdout/dubbo-samples-test-timeout-batch6-v2-001",
		"d01539f64c1e4fdcfad54f8b337435eb251075f87f766ae771687726cb9052ba"),
	logDx("v2/holdout/gh-cli-go-test-prompter-v2-001",
		"22e087801c44cd5b5348caae4146dbb1d967883cbcde812d7c42e445c6cff34c"),
	logDx("v2/holdout/go-redis-pubsub-channel-timeout-batch5-v2-001",
		"15df94c91f25360cf173c694d2def37afdbe189ba7e86377d65a0664d3210b58"),
	logDx("v2/holdout/gradle-projecthealth-batch5-v2-001",
		"ddff0e6102b77548939aa2a7b2dc07afe2dada4f2a82baa45a41b6a8d9a9434a"),
	logDx("v2/holdout/pandas-cpp-xsimd-neon64-v2-001",
		"9eef44e7cac9e57c134d23a9b5e3b5dd5c7b546b90a70537245e5621e641a3b5"),
	logDx("v2/holdout/prettier-jest-snapshot-babel-v2-001",
		"f070383e834d92362a9ba2db7b3c181c24a3626602b13bb7c7b33b70c994c4f2"),
	logDx("v2/holdout/spring-boot-checkformat-batch5-v2-001",
		"229ff99f353bfd0e31a49c7decda1b6272deb2483a4b5ae55da67f6c85ce0896"),
	logDx("v2/stress/cpython-tcl-windows-matrix-v2-001",
		"6278a06ad4c914acb60d5746aea12e2a19954c7007dfdc0be41c86b49be6198b"),
	logDx("v2/stress/numpy-pytest-segfault-argsort-v2-001",
		"28e41065436af5137c5b5c2805cec84faaa53a78354a356e98083b7d1fffd163"),
}

var otherLogs = []source{
	logDx("dev/cargo-tokio-001",
		"6e4bb60f0c36747044c9a14990db544200b34d31a635ed0b3b6b321767e147df"),
	logDx("dev/jest-nextjs-001",
		"b7540d268accd2a996c1f6969069cad2c9a42f628a8f5e754ccee0c970105320"),
	logDx("dev/lint-react-001",
		"ae83a025e1e362fad7adb3ed1cb7c421439be2a632032c554eee97584ac7369f"),
	logDx("holdout/actions-terraform-001",
		"8b3f1af5ff8b0dc10cae53c2c3e77e7c9bc47feaae552fcc3403258d760c2a25"),
	logDx("holdout/tsc-typescript-001",
		"f7aefa9629885b51f34c41bbeb57fd72d25b67bf33f9309031a89ce496a40edd"),
	logDx("v2/stress/airflow-precommit-tsc-middle-v2-001",
		"1bb5c417f0e28aa55f926cda2dee2a1bcc79ac75a5f1954b2d32964e657edcc5"),
	logDx("v2/stress/rust-compiletest-wasm-exceptions-asm-v2-001",
		"47d7e29c5bd306e5155d51a04be796cbf2791c355f3dac614f75440f861fa27e"),
}

// logDx is the folder of one failed build. Its digest is that of its logDxFiles, end to end.
func logDx(folder, sha256 string) source {
	return source{
		Repository: "eyuansu62/LogDx",
		Commit:     "b9587625279f920baf8bb242c741ffd4ee95c0d1",
		Path:       path.Join("cases", folder),
		SHA256:     sha256,
	}
}

var logDxFiles = []string{"raw.log", "ground_truth.json"}

// readLogDx takes for evidence the lines of the labelled spans, which are counted from 1.
func readLogDx(log, labels []byte) failedBuild {
	b := failedBuild{log: string(log)}
	lines := strings.Split(b.log, "\n")
	for _, span := range gjson.GetBytes(labels, "evidence_spans").Array() {
		b.evidence = append(b.evidence, lines[span.Get("start_line").Int()-1:span.Get("end_line").Int()]...)
	}
	return b
}
