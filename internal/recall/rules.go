package recall

// The index still asks for sentences to embed, though rules are no longer told by their meaning.

func exampleTexts() []string { return nil }

func (x *Index) unembeddedSentences(int) []string { return nil }
