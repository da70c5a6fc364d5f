"""A process with an actor and an environment that answer at once. Prints its port."""

import grpc
import uvloop

from scrimmage.protocol.pb import cogment_pb2 as pb
from scrimmage.protocol.pb import cogment_pb2_grpc as rpc


class Actor(rpc.ServiceActorSPServicer):
    async def RunTrial(self, requests, context):
        last = False
        async for message in requests:
            last |= message.state == pb.LAST
            if message.HasField("init_input"):
                yield pb.ActorRunTrialOutput(state=pb.NORMAL, init_output={})
            elif message.HasField("observation") and last:
                yield pb.ActorRunTrialOutput(state=pb.LAST_ACK)
            elif message.HasField("observation"):
                yield pb.ActorRunTrialOutput(state=pb.NORMAL, action={"tick_id": -1})


class Environment(rpc.EnvironmentSPServicer):
    async def RunTrial(self, requests, context):
        last = False
        async for message in requests:
            last |= message.state == pb.LAST
            if message.HasField("init_input"):
                places = [0] * len(message.init_input.actors_in_trial)
                yield pb.EnvRunTrialOutput(state=pb.NORMAL, init_output={})
            if message.WhichOneof("data") in ("init_input", "action_set"):
                observations = {"tick_id": -1, "observations": [bytes(20_000)], "actors_map": places}
                yield pb.EnvRunTrialOutput(state=pb.NORMAL, observation_set=observations)
                if last:
                    yield pb.EnvRunTrialOutput(state=pb.LAST_ACK)


async def main():
    server = grpc.aio.server()
    rpc.add_ServiceActorSPServicer_to_server(Actor(), server)
    rpc.add_EnvironmentSPServicer_to_server(Environment(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await server.wait_for_termination(timeout=300)


if __name__ == "__main__":
    uvloop.run(main())
