// Pack compresses the built WASM into static/build, and puts Go's loader beside it.
//
//	go run ./tools/pack WASM LOADER
package main

import (
	"bytes"
	"errors"
	"log"
	"os"

	"github.com/andybalholm/brotli"

	"precis/static"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: pack WASM LOADER")
	}
	if err := pack(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func pack(wasmPath, loaderPath string) error {
	wasm, err := os.ReadFile(wasmPath)
	if err != nil {
		return err
	}
	loader, err := os.ReadFile(loaderPath)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	packer := brotli.NewWriterOptions(&packed, brotli.WriterOptions{Quality: brotli.BestCompression, LGWin: 24})
	_, err = packer.Write(wasm)
	return errors.Join(err, packer.Close(),
		os.WriteFile("static/build/precis.wasm.br", packed.Bytes(), 0o644),
		os.WriteFile("static/build/precis.wasm.gz", static.Gzip(wasm), 0o644),
		os.WriteFile("static/build/wasm_exec.js", loader, 0o644))
}
