package sandbox

import (
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
)

// A sandbox reserves a block of ports by listening on the first one. Other sandboxes then skip the block, even while a
// process restarts. All blocks are below the ephemeral port range.
const (
	firstPort  = 20000
	blockSize  = 30
	blockCount = 400

	portsPerReplica = 3
	// maxReplicas is the number of replicas that fit in a block after the ports of the reservation, API server and webhook.
	maxReplicas = blockSize/portsPerReplica - 1
)

// portBlock is the first port of a block.
type portBlock int

func (p portBlock) address(offset int) string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(int(p)+offset))
}

func (p portBlock) apiServer() string { return p.address(1) }
func (p portBlock) webhook() string   { return p.address(2) }

// allocateEndpoints returns the addresses of replicaCount operator replicas. A single replica needs no balancer, and
// listens on p.webhook() itself.
func (p portBlock) allocateEndpoints(replicaCount int) []Endpoints {
	replicas := make([]Endpoints, replicaCount)
	for i := range replicas {
		offset := portsPerReplica * (i + 1)
		replicas[i] = Endpoints{Webhook: p.address(offset), Metrics: p.address(offset + 1), Probe: p.address(offset + 2)}
	}
	if replicaCount == 1 {
		replicas[0].Webhook = p.webhook()
	}
	return replicas
}

// reservePorts reserves a free block until the returned listener is closed. It prefers the block recorded in dir.
func reservePorts(dir Dir) (portBlock, net.Listener, error) {
	var candidates []int
	if text, err := os.ReadFile(dir.path("port")); err == nil {
		if previous, err := strconv.Atoi(string(text)); err == nil {
			candidates = append(candidates, previous)
		}
	}
	for _, block := range rand.Perm(blockCount) {
		candidates = append(candidates, firstPort+block*blockSize)
	}
	for _, first := range candidates {
		if reservation, ok := portBlock(first).tryReserve(); ok {
			return portBlock(first), reservation, writeFileAtomically(dir.path("port"), []byte(strconv.Itoa(first)))
		}
	}
	return 0, nil, errors.New("found no free ports on 127.0.0.1")
}

func (p portBlock) tryReserve() (net.Listener, bool) {
	reservation, err := net.Listen("tcp", p.address(0))
	if err != nil {
		return nil, false
	}
	for offset := 1; offset < blockSize; offset++ {
		probe, err := net.Listen("tcp", p.address(offset))
		if err != nil {
			reservation.Close()
			return nil, false
		}
		probe.Close()
	}
	return reservation, true
}
