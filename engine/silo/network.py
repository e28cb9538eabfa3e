"""CNN-SE-LSTM for stored-grain temperature. With its augmentation it is the paper's FTA-CNN-SE-LSTM."""

from torch import Tensor, nn

FILTERS, SQUEEZED = 64, 8
DROPOUT = 0.1


class CnnSeLstm(nn.Module):
    """Conv(64, 3) → pool(2) → squeeze and excitation → LSTM 64 → LSTM 32 → dropout → dense."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.convolve = nn.Sequential(nn.Conv1d(1, FILTERS, 3), nn.ReLU(), nn.MaxPool1d(2))
        self.excite = nn.Sequential(nn.Linear(FILTERS, SQUEEZED), nn.ReLU(), nn.Linear(SQUEEZED, FILTERS), nn.Sigmoid())
        self.first = nn.LSTM(FILTERS, 64, batch_first=True)
        self.second = nn.LSTM(64, 32, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(32, outputs))

    def forward(self, windows: Tensor) -> Tensor:
        maps = self.convolve(windows)
        weighted = maps * self.excite(maps.mean(dim=2)).unsqueeze(2)
        states = self.second(self.first(weighted.transpose(1, 2))[0])[0]
        return self.head(states[:, -1])
