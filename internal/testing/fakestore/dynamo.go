package fakestore

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
)

// item is a row of the table. Only strings are supported.
type item map[string]struct{ S string }

// Item returns an attribute of the row with a LockID, or "".
func (s *S3) Item(id, attribute string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.items[id][attribute].S
}

type itemRequest struct {
	Key, Item, ExpressionAttributeValues item
	ConditionExpression                  string
}

// holds evaluates terms joined by AND, each an equality or attribute_not_exists of the key.
func (r itemRequest) holds(current item) bool {
	for term := range strings.SplitSeq(r.ConditionExpression, " AND ") {
		name, value, equality := strings.Cut(term, " = ")
		if equality && current[name] != r.ExpressionAttributeValues[value] || term == "attribute_not_exists(LockID)" && current != nil {
			return false
		}
	}
	return true
}

func (s *S3) serveTable(w http.ResponseWriter, operation string, body []byte) {
	var request itemRequest
	err := json.Unmarshal(body, &request)
	id := request.Key["LockID"].S + request.Item["LockID"].S
	status, answer := http.StatusOK, map[string]any{}
	switch {
	case err != nil:
		status, answer["__type"] = http.StatusBadRequest, "SerializationException"
	case !request.holds(s.items[id]):
		status, answer["__type"] = http.StatusBadRequest, "ConditionalCheckFailedException"
	case operation == "PutItem":
		s.items[id] = request.Item
	case operation == "DeleteItem":
		delete(s.items, id)
	case s.items[id] != nil:
		answer["Item"] = s.items[id]
	}
	answerTable(w, status, answer)
}

func answerTable(w http.ResponseWriter, status int, answer map[string]any) {
	text, _ := json.Marshal(answer) // strings always encode
	w.Header().Set("X-Amz-Crc32", fmt.Sprint(crc32.ChecksumIEEE(text)))
	w.WriteHeader(status)
	reply(w, text)
}
