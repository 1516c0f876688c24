package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"belay/internal/addr"
	"belay/internal/provider/redact"
	"belay/internal/tfproto"
)

const (
	// A fixed window spares the pings with which gRPC would estimate one.
	window = 16 << 20
	// shutdownGrace is how long a provider has to exit when asked.
	shutdownGrace = 2 * time.Second
	// deathGrace is how long a process has to finish dying once its connection breaks.
	deathGrace = 5 * time.Second
)

// connection is the one transport to a plugin. It is never made again: a plugin
// that drops it is lost.
type connection struct {
	address  addr.Provider
	version  string
	protocol int
	methods  *tfproto.Methods
	socket   net.Conn
	grpc     *grpc.ClientConn
	// process is nil for a provider that someone else runs.
	process  *process
	released func()
	secrets  *redact.Set
	// logged says that what the plugin writes goes to a log.
	logged bool

	lostOnce sync.Once
	lost     *LostError
}

func dial(address addr.Provider, offer handshake, key *clientKey) (*connection, error) {
	security := insecure.NewCredentials()
	if key != nil {
		config, err := key.trusting(offer.certificate)
		if err != nil {
			return nil, err
		}
		security = credentials.NewTLS(config)
	}
	socket, err := net.DialTimeout(offer.network, offer.address, 10*time.Second)
	if err != nil {
		return nil, err
	}
	unused := make(chan net.Conn, 1)
	unused <- socket
	close(unused)
	client, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if socket, first := <-unused; first {
				return socket, nil
			}
			return nil, errors.New("the connection was closed")
		}),
		grpc.WithTransportCredentials(security),
		grpc.WithStaticStreamWindowSize(window),
		grpc.WithStaticConnWindowSize(window),
		grpc.WithIdleTimeout(0),
		grpc.WithDisableRetry(),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32), grpc.MaxCallSendMsgSize(math.MaxInt32)),
	)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return &connection{
		address: address, protocol: offer.protocol, methods: tfproto.MethodsOf(offer.protocol),
		socket: socket, grpc: client, released: func() {},
	}, nil
}

// refusal is a failure of gRPC itself, from a plugin that still answers.
type refusal struct {
	provider addr.Provider
	status   *status.Status
	secrets  *redact.Set
}

func (r refusal) Error() string {
	return fmt.Sprintf("provider %s failed the call (%s): %s", r.provider.Short(), r.status.Code(), r.secrets.Mask(r.status.Message()))
}

func unimplemented(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status.Code() == codes.Unimplemented
}

// invoke fails with the context's error, a *LostError or a refusal.
func (c *connection) invoke(ctx context.Context, method string, request, response proto.Message) error {
	return c.explain(ctx, c.grpc.Invoke(ctx, method, request, response))
}

// stream starts a call that has many answers. The function that it returns
// reads the next, and fails with io.EOF after the last.
func (c *connection) stream(ctx context.Context, method string, request proto.Message) (func(proto.Message) error, error) {
	stream, err := c.grpc.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err != nil {
		return nil, err
	}
	// After io.EOF here, the first read gives the real error.
	if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return func(answer proto.Message) error { return stream.RecvMsg(answer) }, stream.CloseSend()
}

func (c *connection) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	answer := status.Convert(err)
	if _, timed := ctx.Deadline(); timed && answer.Code() == codes.DeadlineExceeded {
		// The plugin's copy of the deadline can pass just before ours.
		return context.DeadlineExceeded
	}
	if (answer.Code() == codes.Unavailable || answer.Code() == codes.Canceled || answer.Code() == codes.Internal) && !c.answers() {
		return c.lose(errors.New(answer.Message()))
	}
	return refusal{c.address, answer, c.secrets}
}

// answers tells a broken transport from a plugin that returned the same status
// for one call, by asking for a method that no plugin has.
func (c *connection) answers() bool {
	ctx, cancel := context.WithTimeout(context.Background(), deathGrace)
	defer cancel()
	err := c.grpc.Invoke(ctx, "/belay.Probe/Probe", &tfproto.Empty{}, &tfproto.Empty{})
	return err == nil || status.Code(err) == codes.Unimplemented
}

// lose makes sure that the process is gone, so that nothing it was doing goes on
// behind a replacement's back.
func (c *connection) lose(cause error) *LostError {
	c.lostOnce.Do(func() {
		switch {
		case c.process == nil:
			c.lost = &LostError{ExitCode: -1, Broken: cause}
		case c.process.awaitExit(deathGrace):
			c.lost = c.process.loss()
		default:
			c.process.kill()
			c.lost = &LostError{ExitCode: -1, Broken: cause}
		}
		c.lost.Provider, c.lost.Version = c.address, c.version
	})
	return c.lost
}

// drainStdio reads what a plugin prints once it is serving. Left unread, that
// would block the plugin when a pipe fills.
func (c *connection) drainStdio(out io.Writer) {
	next, err := c.stream(context.Background(), tfproto.StreamStdio, &tfproto.Empty{})
	for err == nil {
		var chunk tfproto.Stdio
		err = next(&chunk)
		_, _ = out.Write(chunk.Data)
	}
}

func (c *connection) alive() bool { return c.process == nil || !c.process.gone() }

// close asks the plugin to exit, and kills it if it does not.
func (c *connection) close() {
	if c.process != nil && !c.process.gone() {
		c.process.ended.Store(true)
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		// A plugin that obeys may exit before it answers.
		_ = c.grpc.Invoke(ctx, tfproto.Shutdown, &tfproto.Empty{}, &tfproto.Empty{})
		select {
		case <-c.process.exited:
		case <-ctx.Done():
		}
	}
	c.kill()
}

func (c *connection) kill() {
	if c.process != nil {
		c.process.kill()
	}
	_ = c.grpc.Close()
	_ = c.socket.Close() // gRPC does not know of it until the first call
	c.released()
}
