package backend

import "testing"

func TestMaskerLexesEachTextOnce(t *testing.T) {
	var m Masker
	const text = `backend "http" { password = "hunter2" }`
	first := m.Mask("main.tf", []byte(text))
	if want := `backend "http" { password = "*******" }`; string(first) != want {
		t.Fatalf("got %s, want %s", first, want)
	}
	m.Mask("other.tf", []byte("a = 1"))
	if again := m.Mask("main.tf", []byte(text)); &again[0] != &first[0] {
		t.Error("the same text was masked again")
	}
	// A console shows each line under one name, and a variable file's values are hidden and revealed.
	if got := m.Mask("main.tf", []byte("b = 2")); string(got) != "b = 2" {
		t.Errorf("another text of that name gave %s", got)
	}
}
