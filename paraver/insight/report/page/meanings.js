// meanings explain the rows of the efficiency table, as docs/traces.md defines them. The first that matches a name holds.
const meanings = [
  [/^Device global/, "The device parallel efficiency times the device computation scalability."],
  [/^Device computation/, "The time in which the devices compute in the reference, against that in this run."],
  [/^Device offload/, "The share of their time outside MPI in which the hosts compute. It is low if they wait for devices, or for calls to them."],
  [/^Device parallel/, "The share of the run in which the average device computes."],
  [/^Device load/, "How long the average device computes, against the busiest."],
  [/^Device communication/, "It is low if devices spend time on transfers that no kernel hides."],
  [/^Device orchestration/, "It is low if even the busiest device is often given nothing to do."],
  [/^Serial region/, "It is low if workers idle while their main thread computes outside parallel regions."],
  [/^\w+ region/, "It is low if threads lose time inside parallel regions."],
  [/^(OpenMP|Thread) /, "The part of the run's factor that MPI does not explain. It is a quotient, so it may exceed 100%."],
  [/^MPI parallel/, "The share of the run that the average rank spends outside MPI."],
  [/^MPI load/, "The average rank's time outside MPI, against the greatest. It is low if some ranks have more work."],
  [/^MPI communication/, "The share of the run that the busiest rank spends outside MPI."],
  [/global efficiency/i, "The parallel efficiency times the computation scalability."],
  [/parallel efficiency/i, "The share of the run in which the average thread computes."],
  [/^Load balance/, "How long the average thread computes, against the busiest. It is low if some threads have more work."],
  [/^Communication/, "The share of the run in which the busiest thread computes."],
  [/serialisation/i, "It is low if the slowest thread changes, or if threads take turns. A faster network would not help."],
  [/transfer/i, "The runtime if calls took no time of their own, against the real one."],
  [/^Computation/, "The time in which all threads compute in the reference, against that in this run."],
  [/^IPC scalability/, "The instructions per cycle, against those of the reference."],
  [/^Instruction/, "It is low if the run needs more instructions than the reference for the same work."],
  [/^Frequency scalability/, "The clock rate, against that of the reference."],
  [/^IPC$/, "The instructions per cycle while threads compute."],
];

const meaningOf = (name) => meanings.find(([pattern]) => pattern.test(name))?.[1];
