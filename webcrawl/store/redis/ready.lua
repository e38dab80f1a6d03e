-- In a partition: reading the ready queues, one per priority, where hosts wait for a worker.
-- A wait list is a further set of ready queues, with a name.

local function ready_key(queue) return prefix .. 'line:' .. queue end
local function lists_key(priority) return prefix .. 'wait_lists:' .. priority end
local function queue_name(priority, list) return list and priority .. ' ' .. list or priority end

-- The best due hosts, each as the rank of its priority, when it is due, its name and its list.
-- `limits` are by wait list, where the empty name is the ready queue.
local function first_ready(args)
  local found = {}
  for list, limit in pairs(args.limits) do
    local enough = #found + limit
    for rank, priority in ipairs(args.priorities) do
      if #found >= enough then break end
      local queue = read('ZRANGEBYSCORE', ready_key(queue_name(priority, list ~= '' and list)),
        '-inf', args.due_by, 'WITHSCORES', 'LIMIT', 0, enough - #found)
      for i = 1, #queue, 2 do found[#found + 1] = { rank, queue[i + 1], queue[i], list } end
    end
  end
  return found
end

op.peek = first_ready

function op.wait_lists(args)
  local names = {}
  for _, priority in ipairs(args.priorities) do
    local after = '(' .. args.after
    local some = read('ZRANGEBYLEX', lists_key(priority), after, '+', 'LIMIT', 0, args.limit)
    for _, name in ipairs(some) do names[#names + 1] = name end
  end
  return names
end

-- When the first host of each queue is due. Those on wait lists are due at once.
function op.dues(args)
  local dues = {}
  for _, priority in ipairs(args.priorities) do
    if read('EXISTS', lists_key(priority)) == 1 then return { '0' } end
    dues[#dues + 1] = read('ZRANGE', ready_key(priority), 0, 0, 'WITHSCORES')[2]
  end
  return dues
end
