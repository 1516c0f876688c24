"""Keeps new objects "creating", and without their endpoints, until the engine has waited for them.

An object is ready once it has been read several times over some seconds. So on a machine of any speed, one that nobody waits for stays as it
is, and the account differs from that of an uncut run.
"""
import contextlib, dataclasses, time

from moto.ec2.models.instances import Instance, InstanceState
from moto.ec2.models.nat_gateways import NatGateway
from moto.eks import models as eks
from moto.rds.exceptions import RDSClientError
from moto.rds.models import DBInstance, RDSBackend

from eks import Addon
from likeness import after_init

READS, SECONDS = 6, 3

young = []
slow = False  # Strangers' objects are ready at once, so that they do not change by themselves.


@dataclasses.dataclass
class Young:
    model: object
    name: bytes
    meanwhile: dict
    ready: dict
    reads: list = dataclasses.field(default_factory=list)

    def read(self):
        self.reads.append(time.monotonic())
        # The first is the create's own reply, which may be from an earlier run.
        if len(self.reads) <= READS or self.reads[-1] - self.reads[1] < SECONDS:
            return
        young.remove(self)
        for key, value in self.ready.items():
            if getattr(self.model, key) is self.meanwhile[key]:
                setattr(self.model, key, value)


@contextlib.contextmanager
def call(by_engine):
    global slow
    slow = by_engine

    def replied(body):
        for one in list(young):
            if by_engine and one.name in body:
                one.read()

    yield replied


def delay(cls, name, meanwhile):
    def begin(model):
        if slow:
            values = meanwhile()
            young.append(Young(model, getattr(model, name).encode(), values, {key: getattr(model, key) for key in values}))
            vars(model).update(values)

    after_init(cls, begin)


def install():
    delay(DBInstance, "dbi_resource_id", lambda: dict(status="creating"))
    delay(eks.Cluster, "arn", lambda: dict(status="CREATING", endpoint=None, certificate_authority={}, identity=None))
    delay(eks.Nodegroup, "arn", lambda: dict(status="CREATING", resources=None))
    delay(Addon, "arn", lambda: dict(status="CREATING"))
    delay(NatGateway, "id", lambda: dict(state="pending"))
    delay(Instance, "id", lambda: dict(_state=InstanceState("pending", 0)))

    endpoint, modify = DBInstance.endpoint.fget, RDSBackend.modify_db_instance
    DBInstance.endpoint = property(lambda db: None if db.status == "creating" else endpoint(db))

    def modify_when_ready(backend, db_instance_identifier, db_kwargs):
        if backend.describe_db_instances(db_instance_identifier)[0].status == "creating":
            raise RDSClientError("InvalidDBInstanceState", "The instance is being created.")
        return modify(backend, db_instance_identifier, db_kwargs)

    RDSBackend.modify_db_instance = modify_when_ready
