package provider_test

import (
	"errors"
	"fmt"
	"net"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/provider/redact"
	"belay/internal/schema"
	"belay/internal/tfproto"
)

var scriptedAddress = addr.ImpliedProvider("scripted")

// scripted is a provider that gives answers that no SDK would. Each is a
// message or an error, by the method's bare name.
type scripted struct {
	answers sync.Map
	server  *grpc.Server
	options provider.CatalogOptions
}

func serve(t *testing.T, block *tfproto.Block) *scripted {
	t.Helper()
	s := &scripted{}
	encoded, _ := proto.Marshal(&tfproto.Schema{Block: block})
	s.answers.Store("GetProviderSchema", &tfproto.SchemaResponse{Managed: map[string][]byte{"thing": encoded}})
	s.answers.Store("ValidateProviderConfig", &tfproto.Empty{})
	s.answers.Store("ConfigureProvider", &tfproto.Empty{})
	s.server = grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		method, _ := grpc.MethodFromServerStream(stream)
		stored, _ := s.answers.Load(path.Base(method))
		switch answer := stored.(type) {
		case proto.Message:
			return stream.SendMsg(answer)
		case error:
			return answer
		default:
			return status.Error(codes.Unimplemented, method)
		}
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = s.server.Serve(listener) }()
	t.Cleanup(s.server.Stop)
	s.options.Reattach, err = provider.ParseReattach(fmt.Sprintf(`{"scripted":{"Protocol":"grpc","ProtocolVersion":6,"Addr":{"Network":"tcp","String":%q}}}`, listener.Addr()))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func thing() *tfproto.Block {
	return &tfproto.Block{
		Attributes: []*tfproto.Attribute{
			{Name: "secret", Type: []byte(`"string"`), Optional: true, WriteOnly: true},
			{Name: "any", Type: []byte(`["list","dynamic"]`), Optional: true},
		},
		Blocks: []*tfproto.NestedBlock{{Name: "group", Nesting: tfproto.Nesting_GROUP}, {Name: "map", Nesting: tfproto.Nesting_MAP}},
	}
}

func asJSON(text string) *tfproto.Value { return &tfproto.Value{Json: []byte(text)} }

func TestBadAnswersAreErrors(t *testing.T) {
	s := serve(t, thing())
	r := start(t, scriptedAddress, s.options)
	if blocks := r.block("thing").Blocks; blocks["group"].Nesting != schema.Group || blocks["map"].Nesting != schema.Map {
		t.Errorf("blocks: %v", blocks)
	}
	mixed := `{"any":[{"type":"bool","value":true},{"type":"number","value":1}]}`
	for _, tc := range []struct {
		answer any
		want   string
	}{
		{nil, "does not implement ReadResource"},
		{status.Error(codes.Unavailable, "its cloud is down"), "its cloud is down"},
		{&tfproto.ReadResponse{Deferred: &tfproto.Deferred{}}, "deferred"},
		{&tfproto.ReadResponse{State: &tfproto.Value{Msgpack: []byte{0xc1}}}, "does not fit its own schema"},
		{&tfproto.ReadResponse{State: asJSON(mixed)}, "does not fit its own schema"},
		{&tfproto.ReadResponse{State: asJSON(`{"secret":"hunter2"}`)}, "write-only attribute .secret"},
		{&tfproto.ReadResponse{Diagnostics: []*tfproto.Diagnostic{{Summary: []byte("caf\xe9")}}}, "caf\uFFFD"},
	} {
		s.answers.Store("ReadResource", tc.answer)
		object, diags, err := r.Read(t.Context(), provider.ReadRequest{Type: "thing"})
		if wantError(t, diags, tc.want); err != nil || strings.Contains(fmt.Sprintf("%#v %v", object.Value, diags), "hunter2") {
			t.Errorf("%s: %#v, %v", tc.want, object.Value, err)
		}
	}
	s.answers.Store("UpgradeResourceState", &tfproto.UpgradeResponse{})
	_, diags, _ := r.Upgrade(t.Context(), provider.UpgradeRequest{Type: "thing", Stored: provider.Stored{Attributes: []byte("{}")}})
	wantError(t, diags, "returned a null")
}

func TestAnUnreadableChangeIsNoAnswer(t *testing.T) {
	s := serve(t, thing())
	r := start(t, scriptedAddress, s.options)
	request := provider.ApplyRequest{Type: "thing", Planned: provider.Object{Value: r.block("thing").EmptyValue()}}
	for _, answer := range []any{status.Error(codes.Internal, "cannot encode"), &tfproto.ApplyResponse{State: asJSON("[")}} {
		s.answers.Store("ApplyResourceChange", answer)
		_, _, err := r.Apply(t.Context(), request)
		if _, lost := errors.AsType[*provider.LostError](err); err == nil || lost {
			t.Errorf("%v gave the error %v", answer, err)
		}
	}
	s.answers.Store("ApplyResourceChange", &tfproto.ApplyResponse{State: asJSON(`{"secret":"hunter2"}`)})
	applied, diags, _ := r.Apply(t.Context(), request)
	wantError(t, diags, "write-only")
	wantValue(t, applied.Value.GetAttr("secret"), cty.NullVal(cty.String))

	s.server.Stop()
	_, _, err := r.Apply(t.Context(), request)
	wantLost(t, err, "dropped its connection")
}

func TestBadSchemasAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*tfproto.Block){
		`"any" has no valid type`:       func(b *tfproto.Block) { b.Attributes[1].Type = []byte(`"text"`) },
		"unknown kind of nesting":       func(b *tfproto.Block) { b.Blocks[0].Nesting = 9 },
		"both an attribute and a block": func(b *tfproto.Block) { b.Blocks[0].Name = "any" },
	} {
		block := thing()
		spoil(block)
		_, diags := provider.NewCatalog(serve(t, block).options).Schema(t.Context(), scriptedAddress)
		wantError(t, diags, "in thing", want)
	}
}

func TestParseReattach(t *testing.T) {
	targets, err := provider.ParseReattach(`{"scripted":{"Addr":{"Network":"unix","String":"s"}}}`)
	if err != nil || targets[scriptedAddress] != (provider.Reattach{Protocol: 5, Network: "unix", Address: "s"}) {
		t.Errorf("%v, %v", targets, err)
	}
	for _, bad := range []string{`{`, `{"a/b/c/d":{}}`, `{"a":{}}`, `{"a":{"ProtocolVersion":4,"Addr":{"Network":"unix","String":"s"}}}`} {
		if _, err := provider.ParseReattach(bad); err == nil {
			t.Errorf("%s was accepted", bad)
		}
	}
}

func TestFaultyIdentitiesFailNothing(t *testing.T) {
	identitySchema := func(encodedType string) *tfproto.IdentitySchemasResponse {
		encoded, _ := proto.Marshal(&tfproto.IdentitySchema{Attributes: []*tfproto.IdentityAttribute{{Name: "id", Type: []byte(encodedType)}}})
		return &tfproto.IdentitySchemasResponse{Schemas: map[string][]byte{"thing": encoded}}
	}
	for name, tc := range map[string]struct {
		schemas  any
		identity string
	}{
		"schemas refused":   {status.Error(codes.Unknown, "no"), `{"id":"a"}`},
		"a faulty schema":   {identitySchema(`"text"`), `{"id":"a"}`},
		"a faulty identity": {identitySchema(`"string"`), `{"id":["a"]}`},
		"only nulls":        {identitySchema(`"string"`), `{"id":null}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, thing())
			s.answers.Store("GetResourceIdentitySchemas", tc.schemas)
			s.answers.Store("ReadResource", &tfproto.ReadResponse{State: asJSON("{}"), Identity: &tfproto.Identity{Data: asJSON(tc.identity)}})
			misfit := provider.Object{Identity: cty.ObjectVal(values{"id": cty.EmptyTupleVal})}
			if found := start(t, scriptedAddress, s.options).read("thing", misfit); !found.Identity.IsNull() {
				t.Errorf("the identity is %#v", found.Identity)
			}
		})
	}
}

func TestSecretsAreSearchedForOnlyInWhatIsSaid(t *testing.T) {
	s := serve(t, thing())
	s.options.Secrets = redact.New(redact.Messages)
	searched := false
	s.options.Secrets.Later(func() { searched = true })
	r := start(t, scriptedAddress, s.options)
	validate := func(secret string, answer any) diag.List {
		s.answers.Store("ValidateResourceConfig", answer)
		diags, _ := r.ValidateResource(t.Context(), addr.Managed, "thing", r.coerce(r.block("thing"), values{"secret": text(secret)}))
		return diags
	}
	if diags := validate("unquoted", &tfproto.Empty{}); len(diags) > 0 || searched {
		t.Fatalf("searched is %v after %v", searched, diags)
	}
	wantError(t, validate("hunter22", status.Error(codes.Unknown, "not hunter22")), "not (sensitive value)")
	warning := &tfproto.Diagnostic{Severity: tfproto.Diagnostic_WARNING, Summary: []byte("weak: swordfish")}
	diags := validate("swordfish", &tfproto.DiagnosticsResponse{Diagnostics: []*tfproto.Diagnostic{warning}})
	if strings.Contains(fmt.Sprintf("%+v %#v", diags, diags), "swordfish") || diags[0].Verbatim().Summary != "weak: swordfish" {
		t.Errorf("%#v", diags)
	}
}
