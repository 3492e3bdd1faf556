package lab

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// metadata is a GGUF's keys. Values are bool, uint32, float32, string, or slices of string, int32 or float32.
type metadata map[string]any

// tensor is a GGUF tensor, its fastest dimension first.
type tensor struct {
	name  string
	shape []int
	kind  uint32
	data  []byte
}

const (
	tensorF32 = 0
	tensorQ8  = 8
	alignment = 32
)

var order = binary.LittleEndian

func writeGGUF(path string, keys metadata, tensors []tensor) error {
	head := order.AppendUint64(order.AppendUint64(order.AppendUint32([]byte("GGUF"), 3), uint64(len(tensors))), uint64(len(keys)))
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		head = appendValue(appendString(head, key), keys[key])
	}
	offset := 0
	for _, t := range tensors {
		head = order.AppendUint32(appendString(head, t.name), uint32(len(t.shape)))
		for _, n := range t.shape {
			head = order.AppendUint64(head, uint64(n))
		}
		head = order.AppendUint64(order.AppendUint32(head, t.kind), uint64(offset))
		offset += len(t.data) + padding(t.data)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for _, t := range append([]tensor{{data: head}}, tensors...) {
		_, _ = out.Write(t.data) // Flush reports any error
		_, _ = out.Write(make([]byte, padding(t.data)))
	}
	return errors.Join(out.Flush(), file.Close())
}

func padding(data []byte) int { return -len(data) & (alignment - 1) }

func appendString(b []byte, s string) []byte {
	return append(order.AppendUint64(b, uint64(len(s))), s...)
}

func appendValue(b []byte, value any) []byte {
	const u32, i32, f32, boolean, text, array = 4, 5, 6, 7, 8, 9
	list := func(kind uint32, n int) []byte {
		return order.AppendUint64(order.AppendUint32(order.AppendUint32(b, array), kind), uint64(n))
	}
	switch v := value.(type) {
	case string:
		return appendString(order.AppendUint32(b, text), v)
	case []string:
		b = list(text, len(v))
		for _, s := range v {
			b = appendString(b, s)
		}
		return b
	case bool:
		b = order.AppendUint32(b, boolean)
	case uint32:
		b = order.AppendUint32(b, u32)
	case float32:
		b = order.AppendUint32(b, f32)
	case []int32:
		b = list(i32, len(v))
	case []float32:
		b = list(f32, len(v))
	default:
		panic(fmt.Sprintf("a GGUF cannot hold a %T", value))
	}
	b, _ = binary.Append(b, order, value) // each of those has a fixed size
	return b
}
