package lab

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"precis/internal/gguf"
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

// The types of a GGUF's values.
const (
	valueUint32  = 4
	valueInt32   = 5
	valueFloat32 = 6
	valueBool    = 7
	valueString  = 8
	valueArray   = 9
)

func writeGGUF(path string, keys metadata, tensors []tensor) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	writeAligned(out, ggufHead(keys, tensors))
	for _, t := range tensors {
		writeAligned(out, t.data)
	}
	return errors.Join(out.Flush(), file.Close())
}

// writeAligned leaves any error for Flush to report.
func writeAligned(out *bufio.Writer, data []byte) {
	_, _ = out.Write(data)
	_, _ = out.Write(make([]byte, padding(data)))
}

// ggufHead returns all that comes before the tensors' data.
func ggufHead(keys metadata, tensors []tensor) []byte {
	const version = 3
	head := order.AppendUint32([]byte(gguf.Magic), version)
	head = order.AppendUint64(head, uint64(len(tensors)))
	head = order.AppendUint64(head, uint64(len(keys)))
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		head = appendString(head, key)
		head = appendValue(head, keys[key])
	}
	offset := 0
	for _, t := range tensors {
		head = appendString(head, t.name)
		head = order.AppendUint32(head, uint32(len(t.shape)))
		for _, n := range t.shape {
			head = order.AppendUint64(head, uint64(n))
		}
		head = order.AppendUint32(head, t.kind)
		head = order.AppendUint64(head, uint64(offset))
		offset += len(t.data) + padding(t.data)
	}
	return head
}

// padding returns how many bytes bring data to a multiple of the alignment.
func padding(data []byte) int { return (alignment - len(data)%alignment) % alignment }

func appendString(b []byte, s string) []byte {
	return append(order.AppendUint64(b, uint64(len(s))), s...)
}

// appendArrayHead starts an array of n values of a type.
func appendArrayHead(b []byte, of uint32, n int) []byte {
	b = order.AppendUint32(b, valueArray)
	b = order.AppendUint32(b, of)
	return order.AppendUint64(b, uint64(n))
}

func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return appendString(order.AppendUint32(b, valueString), v)
	case []string:
		b = appendArrayHead(b, valueString, len(v))
		for _, s := range v {
			b = appendString(b, s)
		}
		return b
	case bool:
		b = order.AppendUint32(b, valueBool)
	case uint32:
		b = order.AppendUint32(b, valueUint32)
	case float32:
		b = order.AppendUint32(b, valueFloat32)
	case []int32:
		b = appendArrayHead(b, valueInt32, len(v))
	case []float32:
		b = appendArrayHead(b, valueFloat32, len(v))
	default:
		panic(fmt.Sprintf("a GGUF cannot hold a %T", value))
	}
	b, _ = binary.Append(b, order, value) // each of those has a fixed size
	return b
}
