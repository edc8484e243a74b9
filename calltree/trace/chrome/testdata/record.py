import json, time, torch
from torch.profiler import profile, record_function, schedule, ProfilerActivity

class Slow(torch.utils.data.Dataset):
    def __len__(self): return 3
    def __getitem__(self, i):
        time.sleep(0.02)
        return torch.ones(64)

torch.set_num_threads(1)
model = torch.nn.Linear(64, 64)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
with profile(activities=[ProfilerActivity.CPU], schedule=schedule(wait=0, warmup=1, active=2, repeat=1), with_stack=True, record_shapes=True) as p:
    for batch in torch.utils.data.DataLoader(Slow()):
        with record_function('say "forward"'):
            loss = model(batch).sum()
        loss.backward()
        optimizer.step()
        p.step()
p.export_chrome_trace("cpu.json")
print(torch.__version__)
print({e.key:[e.count,round(e.cpu_time_total,3)] for e in p.key_averages() if e.key.startswith(("aten::","enum","Optim","say","Profiler"))})
