# The servers that `make test` leaves out.
MATRIX ?= mysql-8.0 mysql-9 mysql-8.4+partial_revokes=ON postgresql-15 postgresql-16
MATRIX_PACKAGES ?= ./internal/mysql/... ./resource/mysql/... ./internal/protocol/custom/customdb/... \
	./internal/postgres/... ./resource/postgresql/...

.PHONY: test-matrix
test-matrix: tools ## Test the database types on the other supported servers
	OUTBOARD_TEST_SERVERS='$(MATRIX)' AWS_EC2_METADATA_DISABLED=true go test -timeout 30m $(MATRIX_PACKAGES)
