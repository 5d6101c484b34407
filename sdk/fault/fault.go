// Package fault gives plain Go errors the codes that CloudFormation acts on.
package fault

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// Code is one of CloudFormation's handler error codes.
type Code string

// Codes that end an operation.
const (
	AccessDenied             Code = "AccessDenied"
	AlreadyExists            Code = "AlreadyExists"
	GeneralServiceException  Code = "GeneralServiceException"
	InternalFailure          Code = "InternalFailure"
	InvalidCredentials       Code = "InvalidCredentials"
	InvalidRequest           Code = "InvalidRequest"
	InvalidTypeConfiguration Code = "InvalidTypeConfiguration"
	NotFound                 Code = "NotFound"
	NotStabilized            Code = "NotStabilized"
	NotUpdatable             Code = "NotUpdatable"
	ServiceLimitExceeded     Code = "ServiceLimitExceeded"
)

// Codes of transient faults, after which the engine waits and tries again.
const (
	NetworkFailure       Code = "NetworkFailure"
	ResourceConflict     Code = "ResourceConflict"
	ServiceInternalError Code = "ServiceInternalError"
	Throttling           Code = "Throttling"
)

// Transient reports whether the same call may succeed later.
func (c Code) Transient() bool {
	return c == NetworkFailure || c == ResourceConflict || c == ServiceInternalError || c == Throttling
}

// Error is an error with a code. Wrap it with %w to add context; the outermost code counts.
type Error struct {
	Code Code
	// RetryAfter is the least wait before another try, where the vendor named one.
	RetryAfter time.Duration

	cause error
}

// New formats its arguments as fmt.Errorf does.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, cause: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.cause == nil {
		return string(e.code())
	}
	return e.cause.Error()
}

func (e *Error) code() Code { return cmp.Or(e.Code, GeneralServiceException) }

func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the code of err, or "" for nil. An error that nobody classified is
// GeneralServiceException and so never mistaken for absence.
func CodeOf(err error) Code {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.code()
	}
	switch {
	case err == nil:
		return ""
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return NetworkFailure
	default:
		return GeneralServiceException
	}
}

// Is reports whether err has the given code.
func Is(err error, code Code) bool { return CodeOf(err) == code }

// RetryAfter returns the wait that err asks for, or zero.
func RetryAfter(err error) time.Duration {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded.RetryAfter
	}
	return 0
}
