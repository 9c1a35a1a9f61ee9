import { OPENCLAW } from "../../src/plugin/definition.ts";
import { describeSimulatedHost } from "../../src/simulator/simulated-host.ts";

/** OpenClaw, as the simulator installs it. */
export const HOST_DESCRIPTION = describeSimulatedHost(OPENCLAW);
