.PHONY: demo-db test-matrix

SERVER := mysql-8.4

demo-db: build/outboard ## Deploy a database, user and grant to a real server, and log in [SERVER=mariadb-10.11]
	$(GO_BUILD) -o build/demo ./tools/demo
	@build/demo build/outboard '$(SERVER)'

# The servers that `make test` leaves out.
MATRIX ?= mysql-8.0 mysql-9 mysql-8.4+partial_revokes=ON postgresql-15 postgresql-16
MATRIX_PACKAGES ?= ./resource/mysql/... ./resource/postgresql/...

test-matrix: tools bin/bootstrap ## Test the database types on the other supported servers
	OUTBOARD_TEST_SERVERS='$(MATRIX)' $(GO_TEST) $(MATRIX_PACKAGES)
