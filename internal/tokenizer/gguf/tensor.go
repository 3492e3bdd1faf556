package gguf

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
)

// Tensor is an array of weights, its fastest dimension first.
type Tensor struct {
	Name  string
	Shape []int
	Kind  uint32
	Data  []byte
}

// The kinds of tensor, by their numbers in a GGUF.
const (
	F32  = 0
	Q4   = 2
	Q8   = 8
	BF16 = 30
)

// blockSize is how many weights share one scale.
const blockSize = 32

// safetensorsTypes has the kinds by their names in a safetensors file.
var safetensorsTypes = map[string]uint32{"F32": F32, "BF16": BF16}

// ReadSafetensors returns the tensors of a safetensors file that are F32 or BF16, in the order of their names.
func ReadSafetensors(path string) (all []Tensor, err error) {
	const lengthBytes = 8 // of the index, which follows them
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	damaged := fmt.Errorf("%s cannot be read: %w", path, errDamaged)
	if len(file) < lengthBytes || order.Uint64(file) > uint64(len(file)-lengthBytes) {
		return nil, damaged
	}
	start := lengthBytes + order.Uint64(file)
	var index map[string]struct {
		Dtype   string
		Shape   []int
		Offsets [2]uint64 `json:"data_offsets"`
	}
	if json.Unmarshal(file[lengthBytes:start], &index) != nil {
		return nil, damaged
	}
	data := file[start:]
	for _, name := range slices.Sorted(maps.Keys(index)) {
		stored := index[name]
		from, to := stored.Offsets[0], stored.Offsets[1]
		if from > to || to > uint64(len(data)) {
			return nil, damaged
		}
		if kind, known := safetensorsTypes[stored.Dtype]; known {
			slices.Reverse(stored.Shape)
			all = append(all, Tensor{Name: name, Shape: stored.Shape, Kind: kind, Data: data[from:to]})
		}
	}
	return all, nil
}

// width returns the bytes of one weight, in a tensor that is F32 or BF16.
func (t Tensor) width() int {
	if t.Kind == BF16 {
		return 2
	}
	return 4
}

func (t Tensor) count() int { return len(t.Data) / t.width() }

func (t Tensor) weight(i int) float32 {
	if t.Kind == BF16 { // the upper half of a float32
		return math.Float32frombits(uint32(order.Uint16(t.Data[2*i:])) << 16)
	}
	return math.Float32frombits(order.Uint32(t.Data[4*i:]))
}

// Rows returns a matrix of the given number of rows, in which row i is t's row from(i). t must be F32 or BF16.
func (t Tensor) Rows(rows int, from func(row int) int) Tensor {
	size := t.Shape[0] * t.width()
	picked := Tensor{Name: t.Name, Shape: []int{t.Shape[0], rows}, Kind: t.Kind}
	for row := range rows {
		picked.Data = append(picked.Data, t.Data[from(row)*size:][:size]...)
	}
	return picked
}

// AsF32 returns t, which is F32 or BF16, at full precision.
func (t Tensor) AsF32() Tensor {
	full := Tensor{Name: t.Name, Shape: t.Shape, Kind: F32, Data: make([]byte, 0, 4*t.count())}
	for i := range t.count() {
		full.Data = order.AppendUint32(full.Data, math.Float32bits(t.weight(i)))
	}
	return full
}

// AsQ8 quantises t, which is F32 or BF16, to Q8_0.
func (t Tensor) AsQ8() Tensor { return t.quantised(Q8, appendQ8) }

// AsQ4 quantises t, which is F32 or BF16, to Q4_0.
func (t Tensor) AsQ4() Tensor { return t.quantised(Q4, appendQ4) }

type block [blockSize]float32

func (t Tensor) quantised(kind uint32, appendBlock func([]byte, *block) []byte) Tensor {
	small := Tensor{Name: t.Name, Shape: t.Shape, Kind: kind}
	var b block
	for i := range t.count() {
		b[i%blockSize] = t.weight(i)
		if (i+1)%blockSize == 0 {
			small.Data = appendBlock(small.Data, &b)
		}
	}
	return small
}

// appendQ8 writes a block as its scale and a signed byte for each weight.
func appendQ8(data []byte, b *block) []byte {
	data, scale := appendScale(data, b, math.MaxInt8)
	for _, w := range b {
		data = append(data, byte(int8(math.Round(float64(w)/scale))))
	}
	return data
}

// appendQ4 writes a block as its scale, and bytes whose low halves hold the first half of the weights.
func appendQ4(data []byte, b *block) []byte {
	const zero, limit = 8, 15
	data, scale := appendScale(data, b, limit/2.0)
	half := func(w float32) byte { return byte(min(math.Round(float64(w)/scale)+zero, limit)) }
	for i := range blockSize / 2 {
		data = append(data, half(b[i])|half(b[i+blockSize/2])<<4)
	}
	return data
}

// appendScale writes a block's scale as a float16: its largest weight divided by levels, rounded up.
func appendScale(data []byte, b *block, levels float64) (_ []byte, scale float64) {
	const halfStep = 1.0 / (1 << 24) // the smallest half-precision number
	largest := max(slices.Max(b[:]), -slices.Min(b[:]))
	steps := math.Ceil(float64(largest) / levels / halfStep)
	exponent := 0
	for ; steps >= 2048; exponent++ {
		steps = math.Ceil(steps / 2)
	}
	return order.AppendUint16(data, uint16(exponent<<10+int(steps))), max(math.Ldexp(steps*halfStep, exponent), halfStep)
}
