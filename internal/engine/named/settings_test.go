package named_test

import (
	"strings"
	"testing"

	"precis/internal/engine/named"
	"precis/internal/lab"
)

func TestANameIsRefusedPastItsLength(t *testing.T) {
	longest := strings.Repeat("é", 40)
	lab.Equal(t, "the name", lab.Must(named.New(longest))(t).Name, longest)
	_, err := named.New(longest + "s")
	lab.Fails(t, err, "up to 40 letters")
}
