from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

BASE_KERNEL_GAUSSIAN: BaseKernel
BASE_KERNEL_IMQ: BaseKernel
BASE_KERNEL_MATERN: BaseKernel
BASE_KERNEL_UNSPECIFIED: BaseKernel
DESCRIPTOR: _descriptor.FileDescriptor
DIFFUSION_LANGEVIN: Diffusion
DIFFUSION_SHAPE_DIAGONAL: DiffusionShape
DIFFUSION_SHAPE_FULL: DiffusionShape
DIFFUSION_SHAPE_SCALAR: DiffusionShape
DIFFUSION_SHAPE_UNSPECIFIED: DiffusionShape
DIFFUSION_STUDENT_T: Diffusion
DIFFUSION_SUPPLIED: Diffusion
DIFFUSION_UNSPECIFIED: Diffusion
PRECISION_DOUBLE: Precision
PRECISION_SINGLE: Precision
PRECISION_UNSPECIFIED: Precision
SCALE_AUTO: Scale
SCALE_NONE: Scale
SCALE_UNSPECIFIED: Scale
STOP_CAUSE_MAX_DRAWS: StopCause
STOP_CAUSE_MAX_KSD: StopCause
STOP_CAUSE_NONE: StopCause
STOP_CAUSE_REQUEST: StopCause
STOP_CAUSE_UNSPECIFIED: StopCause
STOP_CAUSE_VERDICT: StopCause
STOP_ON_BIASED: StopOn
STOP_ON_CONVERGED: StopOn
STOP_ON_EITHER: StopOn
STOP_ON_NEITHER: StopOn
STOP_ON_UNSPECIFIED: StopOn
VERDICT_BIASED: Verdict
VERDICT_CONVERGED: Verdict
VERDICT_RUNNING: Verdict
VERDICT_STOPPED: Verdict
VERDICT_UNSPECIFIED: Verdict

class ChainReport(_message.Message):
    __slots__ = ["divergent", "draws", "ksd"]
    DIVERGENT_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    KSD_FIELD_NUMBER: _ClassVar[int]
    divergent: int
    draws: int
    ksd: float
    def __init__(self, draws: _Optional[int] = ..., divergent: _Optional[int] = ..., ksd: _Optional[float] = ...) -> None: ...

class CreateRunRequest(_message.Message):
    __slots__ = ["spec"]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    spec: RunSpec
    def __init__(self, spec: _Optional[_Union[RunSpec, _Mapping]] = ...) -> None: ...

class CreateRunResponse(_message.Message):
    __slots__ = ["created", "max_message_bytes", "run"]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    MAX_MESSAGE_BYTES_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    created: bool
    max_message_bytes: int
    run: Run
    def __init__(self, run: _Optional[_Union[Run, _Mapping]] = ..., created: bool = ..., max_message_bytes: _Optional[int] = ...) -> None: ...

class DeleteRunRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DeleteRunResponse(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class DrawBatch(_message.Message):
    __slots__ = ["count", "diffusion", "diffusion_divergence", "divergent", "first_draw", "log_density", "log_weights", "positions", "quantities", "scores", "weights"]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    DIFFUSION_DIVERGENCE_FIELD_NUMBER: _ClassVar[int]
    DIFFUSION_FIELD_NUMBER: _ClassVar[int]
    DIVERGENT_FIELD_NUMBER: _ClassVar[int]
    FIRST_DRAW_FIELD_NUMBER: _ClassVar[int]
    LOG_DENSITY_FIELD_NUMBER: _ClassVar[int]
    LOG_WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    QUANTITIES_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    count: int
    diffusion: bytes
    diffusion_divergence: bytes
    divergent: bytes
    first_draw: int
    log_density: bytes
    log_weights: bytes
    positions: bytes
    quantities: bytes
    scores: bytes
    weights: bytes
    def __init__(self, first_draw: _Optional[int] = ..., count: _Optional[int] = ..., positions: _Optional[bytes] = ..., scores: _Optional[bytes] = ..., weights: _Optional[bytes] = ..., log_weights: _Optional[bytes] = ..., divergent: _Optional[bytes] = ..., diffusion: _Optional[bytes] = ..., diffusion_divergence: _Optional[bytes] = ..., log_density: _Optional[bytes] = ..., quantities: _Optional[bytes] = ...) -> None: ...

class GetParametersRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetParametersResponse(_message.Message):
    __slots__ = ["parameters"]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    parameters: _containers.RepeatedCompositeFieldContainer[ParameterRow]
    def __init__(self, parameters: _Optional[_Iterable[_Union[ParameterRow, _Mapping]]] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetRunResponse(_message.Message):
    __slots__ = ["history", "run"]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    history: _containers.RepeatedCompositeFieldContainer[HistoryPoint]
    run: Run
    def __init__(self, run: _Optional[_Union[Run, _Mapping]] = ..., history: _Optional[_Iterable[_Union[HistoryPoint, _Mapping]]] = ...) -> None: ...

class GetServerInfoRequest(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class GetServerInfoResponse(_message.Message):
    __slots__ = ["http_address", "limits", "simd_target", "threads", "version"]
    class LimitsEntry(_message.Message):
        __slots__ = ["key", "value"]
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    HTTP_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    SIMD_TARGET_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    http_address: str
    limits: _containers.ScalarMap[str, int]
    simd_target: str
    threads: int
    version: str
    def __init__(self, version: _Optional[str] = ..., simd_target: _Optional[str] = ..., threads: _Optional[int] = ..., http_address: _Optional[str] = ..., limits: _Optional[_Mapping[str, int]] = ...) -> None: ...

class HistoryPoint(_message.Message):
    __slots__ = ["draws", "independent_ksd", "ksd", "mixing_ess", "stein_ess"]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    INDEPENDENT_KSD_FIELD_NUMBER: _ClassVar[int]
    KSD_FIELD_NUMBER: _ClassVar[int]
    MIXING_ESS_FIELD_NUMBER: _ClassVar[int]
    STEIN_ESS_FIELD_NUMBER: _ClassVar[int]
    draws: int
    independent_ksd: float
    ksd: float
    mixing_ess: float
    stein_ess: float
    def __init__(self, draws: _Optional[int] = ..., ksd: _Optional[float] = ..., independent_ksd: _Optional[float] = ..., stein_ess: _Optional[float] = ..., mixing_ess: _Optional[float] = ...) -> None: ...

class ListRunsRequest(_message.Message):
    __slots__ = ["page_token"]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_token: str
    def __init__(self, page_token: _Optional[str] = ...) -> None: ...

class ListRunsResponse(_message.Message):
    __slots__ = ["next_page_token", "runs"]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    next_page_token: str
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    def __init__(self, runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class McseTarget(_message.Message):
    __slots__ = ["mcse", "name"]
    MCSE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    mcse: float
    name: str
    def __init__(self, name: _Optional[str] = ..., mcse: _Optional[float] = ...) -> None: ...

class Mode(_message.Message):
    __slots__ = ["description", "mass", "mass_se", "share"]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    MASS_FIELD_NUMBER: _ClassVar[int]
    MASS_SE_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    description: str
    mass: float
    mass_se: float
    share: float
    def __init__(self, description: _Optional[str] = ..., share: _Optional[float] = ..., mass: _Optional[float] = ..., mass_se: _Optional[float] = ...) -> None: ...

class Notice(_message.Message):
    __slots__ = ["code", "message"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ["blockers", "decided_at", "draws_needed", "effective_draws", "first_kept_draw", "last_look", "max_r_hat", "mixing_ess", "modes", "precisions", "reason", "resolution", "stein_ess", "stop_cause", "stop_message", "verdict", "worst_parameters"]
    BLOCKERS_FIELD_NUMBER: _ClassVar[int]
    DECIDED_AT_FIELD_NUMBER: _ClassVar[int]
    DRAWS_NEEDED_FIELD_NUMBER: _ClassVar[int]
    EFFECTIVE_DRAWS_FIELD_NUMBER: _ClassVar[int]
    FIRST_KEPT_DRAW_FIELD_NUMBER: _ClassVar[int]
    LAST_LOOK_FIELD_NUMBER: _ClassVar[int]
    MAX_R_HAT_FIELD_NUMBER: _ClassVar[int]
    MIXING_ESS_FIELD_NUMBER: _ClassVar[int]
    MODES_FIELD_NUMBER: _ClassVar[int]
    PRECISIONS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RESOLUTION_FIELD_NUMBER: _ClassVar[int]
    STEIN_ESS_FIELD_NUMBER: _ClassVar[int]
    STOP_CAUSE_FIELD_NUMBER: _ClassVar[int]
    STOP_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    WORST_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    blockers: _containers.RepeatedCompositeFieldContainer[Notice]
    decided_at: int
    draws_needed: int
    effective_draws: float
    first_kept_draw: int
    last_look: int
    max_r_hat: float
    mixing_ess: float
    modes: _containers.RepeatedCompositeFieldContainer[Mode]
    precisions: _containers.RepeatedCompositeFieldContainer[TargetPrecision]
    reason: str
    resolution: float
    stein_ess: float
    stop_cause: StopCause
    stop_message: str
    verdict: Verdict
    worst_parameters: _containers.RepeatedCompositeFieldContainer[ParameterError]
    def __init__(self, verdict: _Optional[_Union[Verdict, str]] = ..., reason: _Optional[str] = ..., stop_cause: _Optional[_Union[StopCause, str]] = ..., stop_message: _Optional[str] = ..., decided_at: _Optional[int] = ..., last_look: _Optional[int] = ..., first_kept_draw: _Optional[int] = ..., stein_ess: _Optional[float] = ..., mixing_ess: _Optional[float] = ..., blockers: _Optional[_Iterable[_Union[Notice, _Mapping]]] = ..., draws_needed: _Optional[int] = ..., worst_parameters: _Optional[_Iterable[_Union[ParameterError, _Mapping]]] = ..., max_r_hat: _Optional[float] = ..., effective_draws: _Optional[float] = ..., resolution: _Optional[float] = ..., modes: _Optional[_Iterable[_Union[Mode, _Mapping]]] = ..., precisions: _Optional[_Iterable[_Union[TargetPrecision, _Mapping]]] = ...) -> None: ...

class ParameterError(_message.Message):
    __slots__ = ["error", "moment", "parameter", "standard_error", "tolerance"]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    MOMENT_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_FIELD_NUMBER: _ClassVar[int]
    STANDARD_ERROR_FIELD_NUMBER: _ClassVar[int]
    TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    error: float
    moment: str
    parameter: str
    standard_error: float
    tolerance: float
    def __init__(self, parameter: _Optional[str] = ..., moment: _Optional[str] = ..., error: _Optional[float] = ..., standard_error: _Optional[float] = ..., tolerance: _Optional[float] = ...) -> None: ...

class ParameterRow(_message.Message):
    __slots__ = ["bulk_ess", "folded_r_hat", "is_quantity", "mean_error", "mean_se", "parameter", "peak_error", "peak_se", "r_hat", "skew_error", "skew_se", "tail_error", "tail_ess", "tail_se", "variance_error", "variance_se"]
    BULK_ESS_FIELD_NUMBER: _ClassVar[int]
    FOLDED_R_HAT_FIELD_NUMBER: _ClassVar[int]
    IS_QUANTITY_FIELD_NUMBER: _ClassVar[int]
    MEAN_ERROR_FIELD_NUMBER: _ClassVar[int]
    MEAN_SE_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_FIELD_NUMBER: _ClassVar[int]
    PEAK_ERROR_FIELD_NUMBER: _ClassVar[int]
    PEAK_SE_FIELD_NUMBER: _ClassVar[int]
    R_HAT_FIELD_NUMBER: _ClassVar[int]
    SKEW_ERROR_FIELD_NUMBER: _ClassVar[int]
    SKEW_SE_FIELD_NUMBER: _ClassVar[int]
    TAIL_ERROR_FIELD_NUMBER: _ClassVar[int]
    TAIL_ESS_FIELD_NUMBER: _ClassVar[int]
    TAIL_SE_FIELD_NUMBER: _ClassVar[int]
    VARIANCE_ERROR_FIELD_NUMBER: _ClassVar[int]
    VARIANCE_SE_FIELD_NUMBER: _ClassVar[int]
    bulk_ess: float
    folded_r_hat: float
    is_quantity: bool
    mean_error: float
    mean_se: float
    parameter: str
    peak_error: float
    peak_se: float
    r_hat: float
    skew_error: float
    skew_se: float
    tail_error: float
    tail_ess: float
    tail_se: float
    variance_error: float
    variance_se: float
    def __init__(self, parameter: _Optional[str] = ..., mean_error: _Optional[float] = ..., mean_se: _Optional[float] = ..., variance_error: _Optional[float] = ..., variance_se: _Optional[float] = ..., skew_error: _Optional[float] = ..., skew_se: _Optional[float] = ..., peak_error: _Optional[float] = ..., peak_se: _Optional[float] = ..., tail_error: _Optional[float] = ..., tail_se: _Optional[float] = ..., r_hat: _Optional[float] = ..., folded_r_hat: _Optional[float] = ..., bulk_ess: _Optional[float] = ..., tail_ess: _Optional[float] = ..., is_quantity: bool = ...) -> None: ...

class ReadDrawsRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class ReadDrawsResponse(_message.Message):
    __slots__ = ["batch", "chain"]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    CHAIN_FIELD_NUMBER: _ClassVar[int]
    batch: DrawBatch
    chain: int
    def __init__(self, chain: _Optional[int] = ..., batch: _Optional[_Union[DrawBatch, _Mapping]] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ["backlog", "chains", "draws", "exact", "independent_ksd", "ksd", "outcome", "run", "target_ess", "target_mixing_ess", "warnings"]
    BACKLOG_FIELD_NUMBER: _ClassVar[int]
    CHAINS_FIELD_NUMBER: _ClassVar[int]
    DRAWS_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    INDEPENDENT_KSD_FIELD_NUMBER: _ClassVar[int]
    KSD_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    TARGET_ESS_FIELD_NUMBER: _ClassVar[int]
    TARGET_MIXING_ESS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    backlog: int
    chains: _containers.RepeatedCompositeFieldContainer[ChainReport]
    draws: int
    exact: bool
    independent_ksd: float
    ksd: float
    outcome: Outcome
    run: str
    target_ess: float
    target_mixing_ess: float
    warnings: _containers.RepeatedCompositeFieldContainer[Notice]
    def __init__(self, run: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, _Mapping]] = ..., draws: _Optional[int] = ..., backlog: _Optional[int] = ..., ksd: _Optional[float] = ..., independent_ksd: _Optional[float] = ..., exact: bool = ..., target_ess: _Optional[float] = ..., chains: _Optional[_Iterable[_Union[ChainReport, _Mapping]]] = ..., warnings: _Optional[_Iterable[_Union[Notice, _Mapping]]] = ..., target_mixing_ess: _Optional[float] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ["created_unix_ms", "incarnation", "open_streams", "report", "spec", "updated_unix_ms"]
    CREATED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    INCARNATION_FIELD_NUMBER: _ClassVar[int]
    OPEN_STREAMS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    UPDATED_UNIX_MS_FIELD_NUMBER: _ClassVar[int]
    created_unix_ms: int
    incarnation: str
    open_streams: int
    report: Report
    spec: RunSpec
    updated_unix_ms: int
    def __init__(self, spec: _Optional[_Union[RunSpec, _Mapping]] = ..., incarnation: _Optional[str] = ..., report: _Optional[_Union[Report, _Mapping]] = ..., created_unix_ms: _Optional[int] = ..., updated_unix_ms: _Optional[int] = ..., open_streams: _Optional[int] = ...) -> None: ...

class RunSpec(_message.Message):
    __slots__ = ["chains", "dimension", "name", "parameter_names", "quantity_names", "settings"]
    CHAINS_FIELD_NUMBER: _ClassVar[int]
    DIMENSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PARAMETER_NAMES_FIELD_NUMBER: _ClassVar[int]
    QUANTITY_NAMES_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    chains: int
    dimension: int
    name: str
    parameter_names: _containers.RepeatedScalarFieldContainer[str]
    quantity_names: _containers.RepeatedScalarFieldContainer[str]
    settings: Settings
    def __init__(self, name: _Optional[str] = ..., dimension: _Optional[int] = ..., chains: _Optional[int] = ..., parameter_names: _Optional[_Iterable[str]] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., quantity_names: _Optional[_Iterable[str]] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ["advisory", "base", "conditional_scores", "diffusion", "diffusion_nu", "diffusion_shape", "ensemble", "exact_draws", "fitted", "imq_beta", "lengthscale", "matern_nu", "max_divergent_share", "max_draws", "max_ksd", "min_draws", "moments", "noisy_scores", "precision", "scale", "stop_on", "target_ess", "target_mcse", "tau", "unordered"]
    ADVISORY_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    CONDITIONAL_SCORES_FIELD_NUMBER: _ClassVar[int]
    DIFFUSION_FIELD_NUMBER: _ClassVar[int]
    DIFFUSION_NU_FIELD_NUMBER: _ClassVar[int]
    DIFFUSION_SHAPE_FIELD_NUMBER: _ClassVar[int]
    ENSEMBLE_FIELD_NUMBER: _ClassVar[int]
    EXACT_DRAWS_FIELD_NUMBER: _ClassVar[int]
    FITTED_FIELD_NUMBER: _ClassVar[int]
    IMQ_BETA_FIELD_NUMBER: _ClassVar[int]
    LENGTHSCALE_FIELD_NUMBER: _ClassVar[int]
    MATERN_NU_FIELD_NUMBER: _ClassVar[int]
    MAX_DIVERGENT_SHARE_FIELD_NUMBER: _ClassVar[int]
    MAX_DRAWS_FIELD_NUMBER: _ClassVar[int]
    MAX_KSD_FIELD_NUMBER: _ClassVar[int]
    MIN_DRAWS_FIELD_NUMBER: _ClassVar[int]
    MOMENTS_FIELD_NUMBER: _ClassVar[int]
    NOISY_SCORES_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    STOP_ON_FIELD_NUMBER: _ClassVar[int]
    TARGET_ESS_FIELD_NUMBER: _ClassVar[int]
    TARGET_MCSE_FIELD_NUMBER: _ClassVar[int]
    TAU_FIELD_NUMBER: _ClassVar[int]
    UNORDERED_FIELD_NUMBER: _ClassVar[int]
    advisory: bool
    base: BaseKernel
    conditional_scores: bool
    diffusion: Diffusion
    diffusion_nu: float
    diffusion_shape: DiffusionShape
    ensemble: bool
    exact_draws: int
    fitted: bool
    imq_beta: float
    lengthscale: float
    matern_nu: float
    max_divergent_share: float
    max_draws: int
    max_ksd: float
    min_draws: int
    moments: float
    noisy_scores: bool
    precision: Precision
    scale: Scale
    stop_on: StopOn
    target_ess: float
    target_mcse: _containers.RepeatedCompositeFieldContainer[McseTarget]
    tau: float
    unordered: bool
    def __init__(self, base: _Optional[_Union[BaseKernel, str]] = ..., imq_beta: _Optional[float] = ..., matern_nu: _Optional[float] = ..., lengthscale: _Optional[float] = ..., moments: _Optional[float] = ..., tau: _Optional[float] = ..., diffusion: _Optional[_Union[Diffusion, str]] = ..., diffusion_nu: _Optional[float] = ..., diffusion_shape: _Optional[_Union[DiffusionShape, str]] = ..., scale: _Optional[_Union[Scale, str]] = ..., target_ess: _Optional[float] = ..., max_ksd: _Optional[float] = ..., min_draws: _Optional[int] = ..., max_draws: _Optional[int] = ..., stop_on: _Optional[_Union[StopOn, str]] = ..., advisory: bool = ..., max_divergent_share: _Optional[float] = ..., ensemble: bool = ..., noisy_scores: bool = ..., unordered: bool = ..., target_mcse: _Optional[_Iterable[_Union[McseTarget, _Mapping]]] = ..., conditional_scores: bool = ..., fitted: bool = ..., exact_draws: _Optional[int] = ..., precision: _Optional[_Union[Precision, str]] = ...) -> None: ...

class StopRunRequest(_message.Message):
    __slots__ = ["name", "note"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    name: str
    note: str
    def __init__(self, name: _Optional[str] = ..., note: _Optional[str] = ...) -> None: ...

class StopRunResponse(_message.Message):
    __slots__ = ["report"]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    report: Report
    def __init__(self, report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class StreamChainRequest(_message.Message):
    __slots__ = ["batch", "open"]
    class Open(_message.Message):
        __slots__ = ["brief_report", "chain", "incarnation", "run"]
        BRIEF_REPORT_FIELD_NUMBER: _ClassVar[int]
        CHAIN_FIELD_NUMBER: _ClassVar[int]
        INCARNATION_FIELD_NUMBER: _ClassVar[int]
        RUN_FIELD_NUMBER: _ClassVar[int]
        brief_report: bool
        chain: int
        incarnation: str
        run: str
        def __init__(self, run: _Optional[str] = ..., chain: _Optional[int] = ..., incarnation: _Optional[str] = ..., brief_report: bool = ...) -> None: ...
    BATCH_FIELD_NUMBER: _ClassVar[int]
    OPEN_FIELD_NUMBER: _ClassVar[int]
    batch: DrawBatch
    open: StreamChainRequest.Open
    def __init__(self, open: _Optional[_Union[StreamChainRequest.Open, _Mapping]] = ..., batch: _Optional[_Union[DrawBatch, _Mapping]] = ...) -> None: ...

class StreamChainResponse(_message.Message):
    __slots__ = ["progress", "report", "stop"]
    class Progress(_message.Message):
        __slots__ = ["credit_until", "incarnation", "next_draw", "warning"]
        CREDIT_UNTIL_FIELD_NUMBER: _ClassVar[int]
        INCARNATION_FIELD_NUMBER: _ClassVar[int]
        NEXT_DRAW_FIELD_NUMBER: _ClassVar[int]
        WARNING_FIELD_NUMBER: _ClassVar[int]
        credit_until: int
        incarnation: str
        next_draw: int
        warning: Notice
        def __init__(self, next_draw: _Optional[int] = ..., credit_until: _Optional[int] = ..., incarnation: _Optional[str] = ..., warning: _Optional[_Union[Notice, _Mapping]] = ...) -> None: ...
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    progress: StreamChainResponse.Progress
    report: Report
    stop: Outcome
    def __init__(self, progress: _Optional[_Union[StreamChainResponse.Progress, _Mapping]] = ..., stop: _Optional[_Union[Outcome, _Mapping]] = ..., report: _Optional[_Union[Report, _Mapping]] = ...) -> None: ...

class TargetPrecision(_message.Message):
    __slots__ = ["estimate", "name", "standard_error", "target"]
    ESTIMATE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STANDARD_ERROR_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    estimate: float
    name: str
    standard_error: float
    target: float
    def __init__(self, name: _Optional[str] = ..., estimate: _Optional[float] = ..., standard_error: _Optional[float] = ..., target: _Optional[float] = ...) -> None: ...

class WatchRunRequest(_message.Message):
    __slots__ = ["name"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class WatchRunResponse(_message.Message):
    __slots__ = ["open_streams", "report"]
    OPEN_STREAMS_FIELD_NUMBER: _ClassVar[int]
    REPORT_FIELD_NUMBER: _ClassVar[int]
    open_streams: int
    report: Report
    def __init__(self, report: _Optional[_Union[Report, _Mapping]] = ..., open_streams: _Optional[int] = ...) -> None: ...

class BaseKernel(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Diffusion(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class DiffusionShape(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Scale(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class StopOn(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Precision(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class StopCause(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
