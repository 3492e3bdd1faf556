package install

// knownGood is the fallback for when the list of releases is unreachable or has nothing for this machine.
// It is the build of llama.cpp's version 1.0.0. To renew it, copy the tag and each archive's name, size and digest
// from /tags/TAG under officialList.
var knownGood = release{Tag: "b12359", Assets: []asset{
	{
		Name: "llama-b12359-bin-macos-arm64.tar.gz", Size: 16907811,
		Digest: "sha256:82b00abc740160e1b9980e6cc79c117345fa34af058c80e6c0a69aa8ddccde75",
	},
	{
		Name: "llama-b12359-bin-macos-x64.tar.gz", Size: 12661621,
		Digest: "sha256:25320d529077ef5a3d16e7b5da26438f221d88c8c0930a32b0c79457f5eede56",
	},
	{
		Name: "llama-b12359-bin-ubuntu-x64.tar.gz", Size: 23311084,
		Digest: "sha256:0bc1f091e8916102b6d8f2cf944233a620e90a0f856c72d0ce41150c65c2e72e",
	},
	{
		Name: "llama-b12359-bin-ubuntu-arm64.tar.gz", Size: 18949862,
		Digest: "sha256:dc7aa17a67884619b7223870aca9fd6addbc01717713b04a714add1c31137359",
	},
	{
		Name: "llama-b12359-bin-ubuntu-vulkan-x64.tar.gz", Size: 36153377,
		Digest: "sha256:19b60f00395a3f4954e46a5037695bc1d843404fc9d3124f82a612ecd8fbe9f0",
	},
	{
		Name: "llama-b12359-bin-ubuntu-vulkan-arm64.tar.gz", Size: 29435221,
		Digest: "sha256:3f8ae812a58ac92e5a596ca9fbc988f52854d147c5a7fe1264dddc90c1d085b4",
	},
	{
		Name: "llama-b12359-bin-ubuntu-cuda-12.8-x64.tar.gz", Size: 199223370,
		Digest: "sha256:50c937bec5bbd9f74c99138034f7403283ee21f1943f2429d7b1e4c079eafc11",
	},
	{
		Name: "cudart-llama-b12359-bin-ubuntu-cuda-12.8-x64.tar.gz", Size: 594371571,
		Digest: "sha256:75a12d227f44a391608992329241765343bd143ee9445b90dc62e154ee726e5d",
	},
	{
		Name: "llama-b12359-bin-ubuntu-cuda-13.5-x64.tar.gz", Size: 178419847,
		Digest: "sha256:9440f417615bed0e191acef03bff0249117d2be74335358265a6d28475a9baf0",
	},
	{
		Name: "cudart-llama-b12359-bin-ubuntu-cuda-13.5-x64.tar.gz", Size: 444078822,
		Digest: "sha256:976a9146bb8a487a6ea701224d7fb14b05e494ab3c8f5c1799ffc4e5805d640c",
	},
	{
		Name: "llama-b12359-bin-win-cpu-x64.zip", Size: 25097509,
		Digest: "sha256:837c1655e87df3b66989f4be33a792a1399c785bf259038dc75c900096683e69",
	},
	{
		Name:   "llama-b12359-bin-win-cpu-arm64.zip",
		Digest: "sha256:d27564c754478d2832789dfcebfc5ace018e36a224c41d810b7cbc1ba8243ec0",
	},
	{
		Name: "llama-b12359-bin-win-vulkan-x64.zip", Size: 38090643,
		Digest: "sha256:e8d18c6e4210cca87e7307c2ea78363ac8d158e4e1397358ec96ab70b53a0d5e",
	},
	{
		Name: "llama-b12359-bin-win-cuda-12.4-x64.zip", Size: 318976332,
		Digest: "sha256:e9c0abf442e8339c06728366c1ad2c711332f9939c0c00603fb75d85fd44c914",
	},
	{
		Name: "cudart-llama-bin-win-cuda-12.4-x64.zip", Size: 391443627,
		Digest: "sha256:8c79a9b226de4b3cacfd1f83d24f962d0773be79f1e7b75c6af4ded7e32ae1d6",
	},
	{
		Name: "llama-b12359-bin-win-cuda-13.5-x64.zip", Size: 179546112,
		Digest: "sha256:1de9ca1ff408d6e348ea0007c6880ad2393311a02e7799bcde26dc16daef03dd",
	},
	{
		Name: "cudart-llama-bin-win-cuda-13.5-x64.zip", Size: 426314199,
		Digest: "sha256:c2bf4cc202bfbaaa7a0b75f5082457c3811326947bb216059b72839d844e9cba",
	},
}}
