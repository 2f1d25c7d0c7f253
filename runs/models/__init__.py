from runs.models.approvals import Approval
from runs.models.chains import Chain, ChainStop, Refusal
from runs.models.events import RunEvent
from runs.models.runs import Request, Run

__all__ = ["Approval", "Chain", "ChainStop", "Refusal", "Request", "Run", "RunEvent"]
