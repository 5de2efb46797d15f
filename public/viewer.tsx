document.body.textContent = 'herdlens';
