# Tests of cluster mode, with nodes in every language.
#
# REDIS_SERVER  the server program that `make test-cluster` starts instead of Redis, such as valkey-server

.PHONY: test-cluster soak-cluster cluster-nodes redis-server

CLUSTER_NODES_DIRECTORY := ffi-tests/cluster/nodes
# The tests spend most of their time waiting, so they use more threads than there are cores.
RUN_CLUSTER_TESTS := cargo test --quiet -p halfopen-cluster-tests -- --test-threads=12 --nocapture

# redis-check-rdb is the server's executable under another name. Debian's redis-server package would
# also start a system service.
redis-server:
	@scripts/require-package $(or $(REDIS_SERVER),redis-check-rdb) redis-tools

cluster-nodes: go-tools java-jar
	mkdir -p target/cluster
	$(CC) $(C_DIALECT) $(C_TEST_FLAGS) $(CLUSTER_NODES_DIRECTORY)/nodes.c \
		$(C_TEST_LIBS) -o target/cluster/c-nodes
	ffi-tests/go/go -C $(CLUSTER_NODES_DIRECTORY)/go build -buildvcs=false -o "$(CURDIR)/target/cluster/go-nodes"
	cp $(JAVA_BUILT).jar target/cluster/halfopen.jar
	javac -Xlint:all -Werror -cp target/cluster/halfopen.jar -d target/cluster $(CLUSTER_NODES_DIRECTORY)/Nodes.java

test: test-cluster
test-cluster: cluster-nodes redis-server
	scripts/require-package openssl openssl
	cargo test --quiet -p halfopen --test no_cluster
	$(RUN_CLUSTER_TESTS)

soak: soak-cluster
soak-cluster: test-cluster
	for iteration in 1 2 3 4 5; do $(RUN_CLUSTER_TESTS) || exit; done
