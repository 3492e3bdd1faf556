package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// Keys is the metadata of a GGUF that is to be written. Its values are bool, uint32, float32, string, or slices of
// string, byte, int32 or float32.
type Keys map[string]any

// alignment is the multiple of bytes at which each tensor starts.
const alignment = 32

var order = binary.LittleEndian

// The types of value that have a fixed width, as far as they are written.
const (
	typeByte    = 0
	typeUint32  = 4
	typeInt32   = 5
	typeFloat32 = 6
	typeBool    = 7
)

// Write writes a whole GGUF file.
func Write(path string, keys Keys, tensors []Tensor) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	writeAligned(out, encodeHeader(keys, tensors))
	for _, t := range tensors {
		writeAligned(out, t.Data)
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

// writeAligned leaves any error for Flush to report.
func writeAligned(out *bufio.Writer, data []byte) {
	_, _ = out.Write(data)
	_, _ = out.Write(make([]byte, padding(data)))
}

// encodeHeader returns all that comes before the tensors' data.
func encodeHeader(keys Keys, tensors []Tensor) []byte {
	const version = 3
	head := order.AppendUint32([]byte(Magic), version)
	head = order.AppendUint64(head, uint64(len(tensors)))
	head = order.AppendUint64(head, uint64(len(keys)))
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		head = appendString(head, key)
		head = appendValue(head, keys[key])
	}
	offset := 0
	for _, t := range tensors {
		head = appendString(head, t.Name)
		head = order.AppendUint32(head, uint32(len(t.Shape)))
		for _, n := range t.Shape {
			head = order.AppendUint64(head, uint64(n))
		}
		head = order.AppendUint32(head, t.Kind)
		head = order.AppendUint64(head, uint64(offset))
		offset += len(t.Data) + padding(t.Data)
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
	b = order.AppendUint32(b, typeArray)
	b = order.AppendUint32(b, of)
	return order.AppendUint64(b, uint64(n))
}

func appendValue(b []byte, value any) []byte {
	switch v := value.(type) {
	case string:
		return appendString(order.AppendUint32(b, typeString), v)
	case []string:
		b = appendArrayHead(b, typeString, len(v))
		for _, s := range v {
			b = appendString(b, s)
		}
		return b
	case bool:
		b = order.AppendUint32(b, typeBool)
	case uint32:
		b = order.AppendUint32(b, typeUint32)
	case float32:
		b = order.AppendUint32(b, typeFloat32)
	case []byte:
		b = appendArrayHead(b, typeByte, len(v))
	case []int32:
		b = appendArrayHead(b, typeInt32, len(v))
	case []float32:
		b = appendArrayHead(b, typeFloat32, len(v))
	default:
		panic(fmt.Sprintf("a GGUF cannot hold a %T", value))
	}
	b, _ = binary.Append(b, order, value) // each of those has a fixed size
	return b
}
