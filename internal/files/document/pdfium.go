package document

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// startPDFium returns PDFium, run as WebAssembly with no access to files. It ends with the reader's process.
func startPDFium() (pdfium.Pdfium, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCompilationCache(compilationCache())
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.NumCPU()),
		MaxTotal:      1,
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(),
		Stdout:        io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return pool.GetInstance(MaxTime)
}

// compilationCache keeps PDFium's machine code, which takes seconds to make. With no folder for it, it is made anew.
func compilationCache() wazero.CompilationCache {
	base, err := os.UserCacheDir()
	if err != nil {
		return wazero.NewCompilationCache()
	}
	cache, err := wazero.NewCompilationCacheWithDir(filepath.Join(base, "precis", "pdfium"))
	if err != nil {
		return wazero.NewCompilationCache()
	}
	return cache
}
