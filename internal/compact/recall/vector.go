package recall

import (
	"hash/fnv"
	"math"
)

// Vector is an embedding, quantised to int8. All vectors of one model have about the same norm.
type Vector []int8

// Key is the hash of a text, under which its vector is stored.
type Key int64

// KeyOf returns a text's key.
func KeyOf(text string) Key {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(text)) // a hash takes everything
	return Key(hash.Sum64())
}

// Quantise normalises an embedding, and rounds it to int8.
func Quantise(embedding []float32) Vector {
	var squares float64
	for _, value := range embedding {
		squares += float64(value * value)
	}
	const (
		rms     = 24 // of the components, so that one five times as large still fits
		epsilon = 1e-12
	)
	scale := rms * math.Sqrt(float64(len(embedding))/max(squares, epsilon))
	small := make(Vector, len(embedding))
	for i, value := range embedding {
		small[i] = int8(min(max(math.Round(float64(value)*scale), -math.MaxInt8), math.MaxInt8))
	}
	return small
}

// Bytes returns a vector as it is stored.
func (v Vector) Bytes() []byte {
	stored := make([]byte, len(v))
	for i, value := range v {
		stored[i] = byte(value)
	}
	return stored
}

// VectorOf undoes Bytes.
func VectorOf(stored []byte) Vector {
	v := make(Vector, len(stored))
	for i, value := range stored {
		v[i] = int8(value)
	}
	return v
}

// Cosine returns how alike two vectors are, from -1 to 1. It is 0 for two of different lengths.
func Cosine(a, b Vector) float64 {
	if len(a) != len(b) {
		return 0
	}
	return float64(dot(a, b)) / max(math.Sqrt(float64(dot(a, a))*float64(dot(b, b))), 1)
}

// dot returns the dot product of two vectors of one length. Unrolling its loop makes it twice as fast.
func dot(a, b Vector) (sum int) {
	for len(a) >= 4 && len(b) >= 4 {
		sum += int(a[0])*int(b[0]) + int(a[1])*int(b[1]) + int(a[2])*int(b[2]) + int(a[3])*int(b[3])
		a, b = a[4:], b[4:]
	}
	for i := range a {
		sum += int(a[i]) * int(b[i])
	}
	return sum
}
