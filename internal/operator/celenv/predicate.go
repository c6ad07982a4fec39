package celenv

import (
	"errors"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/checker"
	"github.com/google/cel-go/common/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/cel/library"
	"k8s.io/utils/lru"
)

const (
	// maxPredicateCost limits one evaluation of one expression, and also its estimate.
	maxPredicateCost = 100_000
	// maxPredicateLength equals the limit in the CRDs, which a template can exceed when it is rendered.
	maxPredicateLength = 4096
	// assumedSize is the length that the estimate assumes for each list, map and string in a variable.
	assumedSize = 10
	// maxCachedPredicates applies to each Compiler.
	maxCachedPredicates = 1024
)

// A Compiler compiles and caches the boolean expressions that have one set of variables. It is safe for concurrent use.
type Compiler struct {
	getEnvironment func() (*cel.Env, error)
	// allowsDynamicType is true if an expression whose type is known only at run time, such as object.spec.paused, is valid.
	allowsDynamicType bool
	cache             *lru.Cache
}

// NewCompiler returns a Compiler for expressions that read object and variables. An expression whose type is known only at run
// time compiles, and Evaluate returns an error if its result is not a boolean.
func NewCompiler(variables ...cel.EnvOption) *Compiler {
	getEnvironment := sync.OnceValues(func() (*cel.Env, error) {
		env, err := Get()
		if err != nil {
			return nil, err
		}
		return env.Extend(variables...)
	})
	return &Compiler{getEnvironment: getEnvironment, allowsDynamicType: true, cache: lru.New(maxCachedPredicates)}
}

// NewStrictCompiler is like NewCompiler, but an expression must have the static type bool.
func NewStrictCompiler(variables ...cel.EnvOption) *Compiler {
	compiler := NewCompiler(variables...)
	compiler.allowsDynamicType = false
	return compiler
}

// A Predicate is the result of compiling one expression. It is safe for concurrent use.
type Predicate struct {
	// Err is set if the expression is invalid. Its message continues a sentence that starts with the field's path.
	Err error

	program    cel.Program
	references sets.Set[string]
}

// Reads reports whether the expression refers to variable.
func (p *Predicate) Reads(variable string) bool { return p.references.Has(variable) }

// Evaluate returns the result for variables. The error can quote their values.
func (p *Predicate) Evaluate(variables map[string]any) (bool, error) {
	if p.Err != nil {
		return false, p.Err
	}
	result, _, err := p.program.Eval(variables)
	if err == nil && result.Type() != types.BoolType {
		err = fmt.Errorf("the result has the type %s, expected bool", result.Type().TypeName())
	}
	return result == types.True, err
}

// Compile returns the Predicate of expression.
func (c *Compiler) Compile(expression string) *Predicate {
	if cached, found := c.cache.Get(expression); found {
		return cached.(*Predicate)
	}
	if length := utf8.RuneCountInString(expression); length > maxPredicateLength {
		return &Predicate{Err: fmt.Errorf("has %d characters, and the limit is %d", length, maxPredicateLength)}
	}
	predicate := c.buildPredicate(expression)
	c.cache.Add(expression, predicate)
	return predicate
}

func (c *Compiler) buildPredicate(expression string) *Predicate {
	env, err := c.getEnvironment()
	if err != nil {
		return &Predicate{Err: err}
	}
	checked, issues := env.Compile(expression)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return &Predicate{Err: fmt.Errorf("does not compile: %d:%d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)}
	}
	isDynamic := checked.OutputType().IsExactType(cel.DynType)
	if !checked.OutputType().IsExactType(cel.BoolType) && (!isDynamic || !c.allowsDynamicType) {
		return &Predicate{Err: fmt.Errorf("has the type %s, expected bool: compare the value, as in object.spec.hostNetwork == true",
			checked.OutputType())}
	}
	cost, err := env.EstimateCost(checked, &library.CostEstimator{SizeEstimator: assumedSizeEstimator{}})
	if err == nil && cost.Max > maxPredicateCost {
		err = fmt.Errorf("has an estimated cost of %d if each list and string has a length of %d, and the limit is %d: nest fewer loops",
			cost.Max, assumedSize, maxPredicateCost)
	}

	program, programErr := env.Program(checked, cel.CostLimit(maxPredicateCost))
	predicate := &Predicate{Err: errors.Join(err, programErr), program: program, references: sets.New[string]()}
	for _, reference := range checked.NativeRep().ReferenceMap() {
		predicate.references.Insert(reference.Name)
	}
	return predicate
}

// assumedSizeEstimator gives every value of unknown size assumedSize. The variables have no schema that could bound them.
type assumedSizeEstimator struct{}

func (assumedSizeEstimator) EstimateSize(checker.AstNode) *checker.SizeEstimate {
	return &checker.SizeEstimate{Max: assumedSize}
}

func (assumedSizeEstimator) EstimateCallCost(string, string, *checker.AstNode, []checker.AstNode) *checker.CallEstimate {
	return nil
}
