package store

import (
	"bytes"
	"io"

	"belay/internal/journal"
	"belay/internal/state"
)

// snapshot is a state together with its bytes as they are stored. Only
// encodeSnapshot and decodeSnapshot turn the one into the other.
type snapshot struct {
	state *state.State
	data  []byte
}

func encodeSnapshot(s *state.State) (snapshot, error) {
	var data bytes.Buffer
	if err := state.Encode(&data, s); err != nil {
		return snapshot{}, err
	}
	return snapshot{s, data.Bytes()}, nil
}

func decodeSnapshot(data []byte) (snapshot, error) {
	decoded, err := state.Decode(data)
	if err != nil {
		return snapshot{}, err
	}
	return snapshot{decoded, data}, nil
}

// readSnapshot decodes a local file. A missing one is empty.
func readSnapshot(path string) (snapshot, error) {
	data, _, err := readFile(path)
	if err != nil {
		return snapshot{}, err
	}
	return decodeSnapshot(data)
}

// anchor is the name that a journal has for the snapshot.
func (s snapshot) anchor() journal.Anchor {
	return journal.Anchor{Lineage: s.state.Lineage, Serial: s.state.Serial, Hash: journal.Hash(s.data)}
}

// Import reads a state that comes from outside any backend, such as a file that the user names.
func Import(from io.Reader, name string) (*state.State, error) {
	data, err := ReadLimited(from, 0, name)
	if err != nil {
		return nil, err
	}
	decoded, err := decodeSnapshot(data)
	return decoded.state, err
}

// Export writes a state for use outside any backend.
func Export(to io.Writer, s *state.State) error {
	encoded, err := encodeSnapshot(s)
	if err != nil {
		return err
	}
	_, err = to.Write(encoded.data)
	return err
}
